"""The usual headings of a roster's columns, best first. The policy's [columns] gives others."""

# ruff: noqa: RUF001 - letters of other alphabets are meant

from autograder.classroom.sheets.tables import heading


def _all(text: str) -> tuple[str, ...]:
    return tuple(heading(each) for each in text.split(","))


IDS = _all(
    "student id, sid, id, student number, id number, sis user id, user id, identifier, "
    "roster identifier, student no, matriculation number, Matrikelnummer, Matrikelnr, Matr-Nr, "
    "ID-Nummer, numéro étudiant, numéro d'étudiant, no étudiant, n° étudiant, "
    "numéro d'identification, matricule, matrícula, matricola, número de estudiante, "
    "número de ID, número de identificação, studentnummer, numer indeksu, nr indeksu, "
    "numer albumu, öğrenci no, öğrenci numarası, opiskelijanumero, MSSV, NIM, номер студента, "
    "табельный номер, 学号, 學號, 学工号, 学籍番号, 学生番号, 학번"
)
GITHUB = _all("github username, github, github login")
LOGINS = (
    *_all(
        "username, login, sis login id, login id, netid, user, Benutzername, Anmeldename, "
        "identifiant, nom d'utilisateur, usuario, nombre de usuario, gebruikersnaam, логин, "
        "用户名, 帳號, ユーザ名, 아이디"
    ),
    *GITHUB,
)
EMAILS = _all(
    "email, email address, mail, E-Mail-Adresse, courriel, adresse de courriel, adresse e-mail, "
    "correo, correo electrónico, dirección de correo, endereço de email, indirizzo email, "
    "e-mailadres, e-post, e-posta, почта, адрес электронной почты, 邮箱, 电子邮件, 电子邮箱, "
    "电子邮件地址, 電子郵件, メール, メールアドレス, 이메일"
)
NAMES = _all(
    "name, full name, student name, student, vollständiger Name, nom complet, nom et prénom, "
    "nom, nombre completo, nombre, nome completo, nome, naam, volledige naam, namn, navn, nimi, "
    "imię i nazwisko, ad soyad, adı soyadı, họ và tên, nama, ФИО, полное имя, 姓名, 全名, "
    "学生姓名, 氏名, 名前, 이름, 성명"
)
FIRST_NAMES = _all(
    "first name, given name, first, Vorname, prénom, nombre, nome, voornaam, förnamn, fornavn, "
    "etunimi, imię, adı, имя, 名"
)
LAST_NAMES = _all(
    "last name, surname, family name, last, Nachname, Familienname, nom de famille, apellidos, "
    "apellido, apellido(s), sobrenome, apelido, cognome, achternaam, efternamn, etternavn, "
    "sukunimi, nazwisko, soyadı, фамилия, 姓, nom, name"
)
SUBMITTED = _all(
    "submitted, submitted at, submitted on, submitted date, date submitted, time submitted, "
    "submission date, submission time, submission timestamp, last modified (submission), "
    "timestamp, handed in, Abgabe, Abgabezeit, Abgabedatum, abgegeben am, Zeitstempel, "
    "date de remise, horodateur, fecha de entrega, marca temporal, carimbo de data/hora, "
    "data di consegna, ingeleverd, время сдачи, отметка времени, 提交时间, 繳交時間, 时间戳记, "
    "提出日時, タイムスタンプ, 제출 시간, 제출일시, 타임스탬프"
)
EXTENSIONS = _all(
    "extension, extension until, extended deadline, extended due date, Verlängerung, prolongation, "
    "prórroga, prorrogação, proroga, 延期"
)
TEAMS = _all(
    "team, team name, group name, équipe, equipo, equipe, squadra, команда, 团队, 队名, チーム, 팀"
)
GROUPS = _all(
    "group, Gruppe, groupe, grupo, gruppo, groep, grupp, grupa, ryhmä, grup, skupina, группа, "
    "група, 小组, 组, 分組, 群組, グループ, 그룹, 모둠"
)
SECTIONS = _all("section, tutorial, class, Übungsgruppe, sección, turma, 班级, 班級, クラス, 분반")
_NOTHING = _all(
    "0, n/a, no, none, nil, null, nan, tbd, tba, unassigned, not assigned, no group, no team, "
    "solo, alone, individual, keine, aucun, aucune, ninguno, nenhum, нет, 无, 無, なし, 없음"
)
STATUSES = _all(
    "status, statut, estado, estatus, stato, situação, tila, durum, stan, stav, статус, "
    "состояние, 状态, 狀態, ステータス, 状態, 상태"
)
KEYS = (*IDS, "student", *LOGINS, *EMAILS, *NAMES)
ROLES = (IDS, LOGINS, EMAILS, NAMES, FIRST_NAMES, LAST_NAMES[:-2], SUBMITTED, (*TEAMS, *GROUPS))


def says_something(cell: str) -> bool:
    """People put a dash, or a word, in the cell of someone who has no team or no extension."""
    return bool(cell.strip("-–—_?.*/ ")) and heading(cell) not in _NOTHING
