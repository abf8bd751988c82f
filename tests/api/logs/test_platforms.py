"""Made-up exports in the shapes that the platforms write, beyond those in the shared data."""

# ruff: noqa: E501  (an export has its header on one line)

import pytest

from orangecontrib.edm import InputError, step_log_reading
from tests.logs import answers

# The platform, the export, and then each answer in the order of practice as student:item=score.
EXPORTS = [
    (
        "Moodle quiz grades",
        """Vezetéknév,Keresztnév,Kezdés ideje,"Pont/1,00","K. 1 /1,00"
        Kis,Anna,2024-03-15 09:05,"1,00","1,00"
        Kis,Anna,2024-03-14 09:05,"0,00","0,00"
        Kis,Pál,2024-03-14 09:05,"0,00","0,00"
        Összesített átlag,,,"0,33","0,33\"""",
        "Kis Anna:K. 1=0, Kis Anna:K. 1=1, Kis Pál:K. 1=0",
    ),
    (
        "Moodle quiz grades",
        """Nachname;Vorname;E-Mail-Adresse;Status;Begonnen;Bewertung/3,00;F 1 /1,00;F. 2 /2,00;F 3 /0,00
        Lee;Ann;a@x.example;Beendet;2. April 2024  09:05;3,00;1,00;0,00/2,00;-
        Lee;Ann;a@x.example;Beendet;13. März 2024  09:05;0,75;-0,25;1,00;-
        Gesamtdurchschnitt;;;;;1,88;0,38;1,50;-""",
        "Ann Lee:F 1=0, Ann Lee:F. 2=0.5, Ann Lee:F 1=1, Ann Lee:F. 2=1",
    ),
    (
        "Moodle quiz grades",
        """Last name,First name,Email address,Status,Started,Grade/2.00,Q. 1 /1.00,Q. 2 /1.00
        Lee,Ann,a@x.example,Finished,1 May 2024  9:05 AM,Not yet graded,1.00,Requires grading
        Lee,Ann,b@x.example,Finished,1 May 2024  9:05 AM,1.00,0.00,1.00
        Fox,Bo,c@x.example,-,-,-,-,-""",
        "Ann Lee (a@x.example):Q. 1=1, Ann Lee (b@x.example):Q. 1=0, Ann Lee (b@x.example):Q. 2=1",
    ),
    (
        "Moodle quiz grades",
        """Nazwisko,Imię,Rozpoczęto,"Ocena/3,00","P. 1 /1,00","P. 2 /2,00"
        Lee,Ann,13 lutego 2024  09:05,-,"1,00",Wymaga oceny
        Średnia grupy,,,-,"1,00",-
        Ogólna średnia,,,-,"1,00",-""",
        "Ann Lee:P. 1=1",
    ),
    (
        "Google Forms quiz",
        """Timestamp,Username,Name the longest river,Name the longest river [Score],Sum,Sum [Score]
        2024/03/14 9:10:07 AM GMT+1,ann@x.example,Nile,-- / 2,0,1.00 / 1""",
        "ann@x.example:Sum=1",
    ),
    (
        "Google Forms quiz",
        """Timestamp,Name and class,Name and class [Score],Sum,Sum [Score]
        2024/03/14 9:10:07 AM GMT+1,Ann 7A,-- / 0,0,0.00 / 1
        2024/03/15 9:10:07 AM GMT+1,Ann 7A,-- / 0,1,1.00 / 1""",
        "Ann 7A:Sum=0, Ann 7A:Sum=1",
    ),
    (
        "Google Forms quiz",
        """Timestamp,Username,Name,Name [Score],Sum,Sum [Score]
        2024/03/14 9:10:07 AM GMT+1,class@x.example,Ann,-- / 0,0,0.00 / 1
        2024/03/14 9:15:07 AM GMT+1,class@x.example,Bo,-- / 0,1,1.00 / 1""",
        "Ann:Sum=0, Bo:Sum=1",
    ),
    (
        "Microsoft Forms quiz",
        """ID,Start time,Completion time,Email,Name,Name2,Points Name2,Sum,Points Sum
        1,3/14/24 9:00:05,3/14/24 9:10:05,anonymous,,Ann,,False,1""",
        "Ann:Sum=1",
    ),
    (
        "Kahoot summary",
        """Rank,Player,Total Score (points),Q1,Sum,Q2,Half
        1,Ann,900,900,4,0,3""",
        "Ann:Q1=1, Ann:Q2=0",
    ),
    (
        "Moodle gradebook",
        """First name,Last name,ID number,Quiz: A (Real),Quiz: A (Percentage),Course total (Real),Last downloaded from this course
        Ann,Lee,,4.00,80.00 %,4.00,1710400000""",
        "Ann Lee:Quiz: A=0.8",
    ),
    (
        "Canvas student analysis",
        """name,id,sis_id,submitted,attempt,101: Do you agree?,0.0,"102: <p>2+2,\n3?</p>",2.0,103: Pool,1.0,n correct,score
        Ann,1,,2024-03-15 10:00:00 UTC,2,True,0.0,4,2.0,,,1,2.0
        Ann,1,,2024-03-14 10:00:00 UTC,1,True,0.0,1,1.0,0,1.0,1,2.0""",
        "Ann:2+2, 3?=0.5, Ann:Pool=1, Ann:2+2, 3?=1",
    ),
    (
        "Canvas gradebook",
        """Student,ID,SIS Login ID,Section,Notes,Final (11),Exit (12),Exit (13),Extra (14),Final Score (2024)
        Points Possible,,,,(read only),10.00,2.00,2.00,0.00,(read only)
        "Lee, Ann",1,ann,P1,,10,EX,1,3,91.5
        "Student, Test",2,test,P1,,10,2,2,,100""",
        "Lee, Ann:Final=1, Lee, Ann:Exit (2)=0.5",
    ),
    (
        "Google Forms quiz",
        """Marca temporal,Nombre de usuario,Puntuación total,¿Cuál es tu nombre?,¿Cuál es tu nombre? [Puntuación],Nombre del río,Nombre del río [Puntuación],Tabla [Fila 1],Tabla [Fila 1] [Puntuación]
        2024/03/14 9:10:07 a. m. CET,,3.00 / 3,Ana,-- / 0,Ebro,2.00 / 2,1/2,1.00 / 1
        2024/03/14 9:11:07 a. m. CET,,0.00 / 3,Luis,-- / 0,Tajo,-- / 2,1,0.00 / 1""",
        "Ana:Nombre del río=1, Ana:Tabla [Fila 1]=1, Luis:Tabla [Fila 1]=0",
    ),
    (
        "Google Forms quiz",
        """Timestamp,Username,Total score,Sum,Sum [Score],Sum [Feedback]
        2024/03/14 9:10:07 AM GMT+1,ann@x.example,1.00 / 1,0,1.00 / 1,""",
        "ann@x.example:Sum=1",
    ),
    (
        "Microsoft Forms quiz",
        """Id,Start time,Email,Name,Total points,First name?,Points - First name?,Last name?,Points - Last name?,Name a prime,Points - Name a prime
        1,3/14/24 9:00:05,anonymous,,1,Ann,0,Lee,0,7,1
        2,3/14/24 9:01:05,anonymous,,0,Ann,0,Fox,0,1,0""",
        "Ann Lee:Name a prime=1, Ann Fox:Name a prime=0",
    ),
    (
        "Gradescope assignment",
        """First Name,Last Name,SID,Total Score,Max Points,1: Pledge (0.0 pts),2.1: Total (0.5 pts),2.2 (2.0 pts)
        Ann,Lee,1,1.5,2.5,0.0,0.5,1.0""",
        "Ann Lee:2.1: Total=1, Ann Lee:2.2=0.5",
    ),
    (
        "Gradescope course grades",
        """Name,SID,B,B - Max Points,B - Submission Time,A,A - Max Points,A - Submission Time,Total Lateness (H:M:S)
        Ann,1,5,10,2024-03-20 10:00:00 -0500,2,2,2024-03-14 10:00:00 -0500,00:00:00""",
        "Ann:A=1, Ann:B=0.5",
    ),
    (
        "Blackboard test results",
        """Username,Last Name,First Name,Question ID 1,Question 1,Answer 1,Possible Points 1,Auto Score 1,Manual Score 1,Question ID 2,Question 2,Answer 2,Possible Points 2,Auto Score 2,Manual Score 2
        a,Lee,Ann,Question ID 1,Sum,1,1,1,,Question ID 2,Essay,text,4,,3
        b,Fox,Bo,Question ID 1,Essay,text,4,0,4,Question ID 2,Sum,0,1,0,""",
        "Ann Lee:Sum=1, Ann Lee:Essay=0.75, Bo Fox:Essay=1, Bo Fox:Sum=0",
    ),
    (
        "Blackboard test results",
        """Username,Question ID,Question,Answer,Possible Points,Auto Score,Manual Score
        a,Question ID 1,Which?,x,2,0,2
        a,Question ID 2,Which?,y,2,1,
        a,Question ID 3,Essay,z,2,,Needs Grading""",
        "a:Question ID 1: Which?=1, a:Question ID 2: Which?=0.5",
    ),
    (
        "Blackboard Grade Center",
        """Last Name,First Name,Username,Last Access,Total [Total Pts: up to 30 Score] |1,HW 1 [Total Pts: 10 Score] |2,HW 2 [Total Pts: 20 Score] |3,HW 3 [Total Pts: 20 Percentage] |4
        Lee,Ann,a,2024-03-14 10:00:00,5.00,5.00,Needs Grading(3.00),75.00%""",
        "Ann Lee:HW 1=0.5, Ann Lee:HW 3=0.75",
    ),
    (
        "Brightspace quiz attempts",
        """Org Defined ID,Username,FirstName,LastName,Attempt #,Attempt Start,Section #,Q #,Q Text,Answer,Answer Match,Score,Out Of
        ,a,Ann,Lee,2,2024-03-15 09:00,,1,Sum,x,Checked,2,2
        ,a,Ann,Lee,2,2024-03-15 09:00,,1,Sum,y,UnChecked,2,2
        ,a,Ann,Lee,1,2024-03-14 09:00,,1,Sum,x,UnChecked,0,2
        ,a,Ann,Lee,1,2024-03-14 09:00,,1,Sum,y,Checked,0,2
        ,a,Ann,Lee,1,2024-03-14 09:00,,2,Read this,,,0,0""",
        "Ann Lee:Sum=0, Ann Lee:Sum=1",
    ),
    (
        "Brightspace grades",
        """OrgDefinedId,Lab Points Grade <Numeric MaxPoints:4 Weight:10 Category:Labs>,Labs Subtotal Numerator,End-of-Line Indicator
        #007,3,3,#""",
        "007:Lab=0.75",
    ),
    (
        "Kahoot report",
        """Question Number,Question,Player,Answer,Answer Status,Correct,Incorrect,Score (points)
        1,Sum,Ann,4,Correct,1,0,0
        2,Poll,Ann,Cats,,0,0,0
        3,Half,Ann,,Timeout,0,1,0""",
        "Ann:Sum=1, Ann:Half=0",
    ),
    (
        "WeBWorK set scores",
        """NO OF FIELDS ,,,,,,,,,,
        SET NAME     ,,,,,hw1 ,,,hw1 ,,
        PROB NUMBER  ,,,,,1,1,1,2,2,2
        PROB VALUE   ,,,,,5,,,5,,
        STUDENT ID   ,login ID,LAST NAME,FIRST NAME,SECTION,STATUS,#corr,#incorr,STATUS,#corr,#incorr
        1            ,a,Lee,Ann,,0.5,0,2,0,0,0
        2            ,b,Fox,Bo,,1,1,0,0,0,3""",
        "Ann Lee:hw1 1=0.5, Bo Fox:hw1 1=1, Bo Fox:hw1 2=0",
    ),
    (
        "WeBWorK course totals",
        """SET NAME,,,,,,hw1,hw2,summary,%score
        PROB VALUE,,,,,,4,10,,
        STUDENT ID,login ID,LAST NAME,FIRST NAME,SECTION,RECITATION,total,total,summary,%score
        1,a,Lee,Ann,,,4,5,9,64""",
        "Ann Lee:hw1=1, Ann Lee:hw2=0.5",
    ),
    (
        "DataShop transactions",
        """Anon Student Id,Time,Problem Name,Step Name,Attempt At Step,Outcome
        a,2024-03-14 09:00:01,p,x,1,HINT
        a,2024-03-14 09:00:02,p,y,1,INCORRECT
        a,2024-03-14 09:00:03,p,x,2,CORRECT
        a,2024-03-14 09:00:04,p,y,2,CORRECT""",
        "a:p | x=0, a:p | y=0",
    ),
]  # fmt: skip


def written(folder, text, encoding="utf-8"):
    path = folder / "export.csv"
    path.write_text("\n".join(map(str.lstrip, text.splitlines())), encoding=encoding)
    return path


@pytest.mark.parametrize(("platform", "text", "expected"), EXPORTS, ids=[e[0] for e in EXPORTS])
def test_other_shapes(tmp_path, platform, text, expected):
    encoding = "utf-16" if "Blackboard" in platform else "utf-8"
    reading = step_log_reading(written(tmp_path, text, encoding))
    assert (reading.platform, answers(reading.data)) == (platform, expected)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("Timestamp,Score,Name,A,B\n3/14/2024 9:10:07,1 / 2,Ann,TRUE,FALSE", "Download responses"),
        ("ID,Start time,Completion time,Email,Name,A,B\n1,,,a@x.example,Ann,True,False", "points"),
        ("section,section_id,7: Sum,1.0\n7A,55,x,1\n7A,55,y,0", "Choose the student"),
        ("Timestamp,Name,Is 7 prime?,Is 9 prime?\n3/14/2024,Ann,Yes,No", "answers, and not"),
        ("ID,Email,Name,Total points,A,Points - A\n1,anonymous,,1,x,1", "Choose the student"),
        (
            "ID,Email,Name,Total points,A,Points - A\n1,a@x.example,Ann,2,x,2",
            "what they are out of",
        ),
        (
            "Name,ID,ItemID,ItemType,Sum,EarnedPoints,Status\nAnn,1,7,choice,0,2.0,Graded",
            "what they are out of",
        ),
    ],
)
def test_exports_that_need_a_question(tmp_path, text, message):
    with pytest.raises(InputError, match=message):
        step_log_reading(written(tmp_path, text))
