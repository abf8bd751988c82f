from orangecontrib.edm.api.logs.step_table import is_step_table as is_step_table
from orangecontrib.edm.api.logs.step_table import recount_opportunities as recount_opportunities
from orangecontrib.edm.api.logs.step_table import recounted_reading as recounted_reading
