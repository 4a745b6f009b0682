"""The names of what `./lab grade` writes in a grading folder."""

ANSWERS_PAGE, ANSWER_FILES = "answers.html", "answer-files"
OUTPUTS = (
    "grades.csv",
    "grades.json",
    "gradebook.csv",
    "feedback.zip",
    "report.html",
    ANSWERS_PAGE,
)
STUDENT_PAGES = "report-pages"
OUTPUT_FOLDERS = (
    "details",
    "feedback",
    "sources",
    "starter",
    "similar",
    STUDENT_PAGES,
    ANSWER_FILES,
)
