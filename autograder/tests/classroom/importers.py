"""Models of what Canvas and Moodle do with an upload, from the rules in their source.

They share no code with the grader.
"""

import csv
import html
import io
import re
import zipfile
from collections import defaultdict
from html.parser import HTMLParser


def unzipped(content):
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        assert len(set(archive.namelist())) == len(archive.namelist())
        return {name: archive.read(name) for name in archive.namelist()}


def canvas_reupload(content, submissions, groups=None, codes=None):
    """`generate_comments_from_files`, in app/models/abstract_assignment.rb.

    `submissions` has each user's attachments, with their names; `groups` has each group's users;
    and `codes` has the user of each anonymous id. Gives what each user sees, as (name, bytes).
    """
    groups, seen = groups or {}, defaultdict(list)
    for path, data in unzipped(content).items():
        name = path.rpartition("/")[2]
        assert len(name.encode()) <= 255
        prefix = next((f"{e.lower()}_" for e in groups if name.startswith(f"{e.lower()}_")), "")
        parts = [each for each in name.removeprefix(prefix).split("_") if each != "LATE"]
        if parts[0] == "anon":
            user, attachment = (codes or {}).get(parts[1]), parts[2]
        else:
            user, attachment, *_ = (each for each in parts if re.fullmatch("[0-9]+", each))
        is_ignored = parts[-1].startswith("link") or name.startswith("._")
        assert not is_ignored and attachment in submissions.get(user, ()), f"{name} is ignored"
        for member in next((each for each in groups.values() if user in each), [user]):
            seen[member].append((submissions[user][attachment], data))
    return dict(seen)


def moodle_zip(content, participants, version="4.5", groups=None):
    """mod/assign/feedback/file/importziplib.php. Gives the text that each participant sees.

    `groups` has the participants of each group's id, if the assignment is for teams. "3.9" needs
    a fifth part in a name, and only "4.5" knows groups.
    """
    owners = groups if groups and version == "4.5" else {each: [each] for each in participants}
    seen = {}
    for path, data in unzipped(content).items():
        assert not path.rpartition("/")[2].startswith((".", "~"))
        for part in path.split("/"):
            pieces = part.split("_", 4)
            is_whole = len(pieces) >= (5 if version == "3.9" else 4)
            if is_whole and pieces[1] in owners and pieces[2:4] == ["assignsubmission", "file"]:
                assert seen.keys().isdisjoint(owners[pieces[1]])
                seen |= dict.fromkeys(owners[pieces[1]], data.decode())
                break
    return seen


def moodle_comments(worksheet, heading="Feedback comments"):
    """mod/assign/feedback/offline. Gives the HTML that is stored for each participant."""
    assert '\\"' not in worksheet, "PHP's fgetcsv takes that for an escaped quote"
    delimiter = max(",;", key=worksheet.partition("\n")[0].count)
    header, *rows = csv.reader(io.StringIO(worksheet, newline=""), delimiter=delimiter)
    assert all(len(row) == len(header) for row in rows)
    return {re.sub(r"\D", "", row[0]): row[header.index(heading)] for row in rows}


def without_tags(comment):
    """As later versions export it: `format_text`, in lib/table/classes/base_export_format.php."""
    return html.unescape(re.sub("<[^>]*>", "", re.sub("</p>|[\r\n]", "   ", comment)))


class Page(HTMLParser):
    """What a browser makes of a comment."""

    def __init__(self, comment):
        super().__init__()
        self.tags, self.text = set(), ""
        self.feed(comment)
        self.close()

    def handle_starttag(self, tag, _):
        self.tags.add(tag)
        self.text = self.text.rstrip(" ") + "\n" if tag == "br" else self.text

    def handle_data(self, data):
        self.text += data
