from orangecontrib.edm.api.tables import TableLike as TableLike
from orangecontrib.edm.api.tables import as_table as as_table
from orangecontrib.edm.api.tables import to_frame as to_frame
