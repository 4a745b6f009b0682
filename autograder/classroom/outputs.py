"""The names of what `./lab grade` writes in a grading folder."""

OUTPUTS = ("grades.csv", "grades.json", "gradebook.csv", "feedback.zip", "report.html")
STUDENT_PAGES = "report-pages"
OUTPUT_FOLDERS = ("details", "feedback", "sources", "starter", "similar", STUDENT_PAGES)
