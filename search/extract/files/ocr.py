"""Reads scanned PDF pages with Tesseract."""

import subprocess
import time
from functools import cache

import pypdfium2

from search.causes import Cause
from search.extract import limits
from search.extract.files import programs
from search.extract.files.hyphens import BREAK, LINE_END_HYPHEN

_PAGE_LIMIT = Cause("ocr_limit", "It is past the limit on scanned pages (%(limit)s), so the rest is not read.")
_TIME_LIMIT = Cause("ocr_limit", "It is past the limit on time for OCR (%(limit)s s), so the rest is not read.")
_FAILED = Cause("ocr_failed", "Tesseract failed on a scanned page.")
_NO_MODEL = Cause("not_installed", "Install Tesseract's language data for %(models)s to have scans read in it.")

_DPI = 300
_ORIENTATION = "osd"  # The model that tells which way is up.
_LONGEST_SIDE = 5000  # In pixels, so that a plan of a building fits in memory.
# Tesseract names its models after ISO 639-2.
_MODELS = dict(
    pair.split(":")
    for pair in """af:afr ar:ara be:bel bg:bul bn:ben ca:cat cs:ces cy:cym da:dan de:deu el:ell en:eng eo:epo es:spa
    et:est eu:eus fa:fas fi:fin fr:fra ga:gle gl:glg he:heb hi:hin hr:hrv hu:hun hy:hye id:ind is:isl it:ita ja:jpn
    ka:kat ko:kor la:lat lt:lit lv:lav mk:mkd ms:msa nb:nor ne:nep nl:nld no:nor pl:pol pt:por ro:ron ru:rus sk:slk
    sl:slv sq:sqi sr:srp st:sot sv:swe sw:swa ta:tam th:tha tr:tur uk:ukr ur:urd vi:vie yi:yid
    zh:chi_sim""".split()  # noqa: SIM905
)


class Scans:
    """The scanned pages of one file, which share the limits on pages and time."""

    def __init__(self, languages: tuple[str, ...]) -> None:
        self.unread = ""  # The reason why some text may be missing.
        self._wanted = [_MODELS.get(language, language) for language in languages or ("en",)]
        self._pages = 0
        self._deadline = time.monotonic() + limits.OCR_SECONDS

    def read(self, page: pypdfium2.PdfPage) -> str:
        self._pages += 1
        try:
            if self._pages <= limits.OCR_PAGES:
                return self._recognise(page)
            self.unread = _PAGE_LIMIT(limit=limits.OCR_PAGES)
        except subprocess.TimeoutExpired:
            self.unread = _TIME_LIMIT(limit=limits.OCR_SECONDS)
        except limits.NotInstalledError as error:
            self.unread = error.reason
        return ""

    def _recognise(self, page: pypdfium2.PdfPage) -> str:
        program = programs.find("Tesseract")
        if (seconds := self._deadline - time.monotonic()) <= 0:
            raise subprocess.TimeoutExpired(program, limits.OCR_SECONDS)
        scale = min(_DPI / 72, _LONGEST_SIDE / max(page.get_size()))
        with programs.work_folder() as folder:
            models = self._models(program)
            page.render(scale=scale, grayscale=True).to_pil().save(folder / "page.pgm")
            command = [program, "page.pgm", "page", "-l", models, "--dpi", str(round(72 * scale))]
            if _ORIENTATION in _installed(program):
                command += ["--psm", "1"]  # It turns a sheet that was fed in sideways or upside down.
            if not programs.run(command, folder, seconds):
                self.unread = _FAILED()
                return ""
            text = (folder / "page.txt").read_text(encoding="utf-8")
        paragraphs = LINE_END_HYPHEN.sub(BREAK, text).split("\n\n")
        return "\n".join(paragraph.replace("\n", " ") for paragraph in paragraphs)

    def _models(self, program: str) -> str:
        if missing := [model for model in self._wanted if model not in _installed(program)]:
            self.unread = _NO_MODEL(models=", ".join(missing))
        if len(missing) == len(self._wanted):
            raise limits.NotInstalledError(self.unread)
        return "+".join(model for model in self._wanted if model not in missing)


@cache
def _installed(program: str) -> list[str]:
    listed = subprocess.run([program, "--list-langs"], capture_output=True, timeout=limits.SECONDS, check=False)
    return listed.stdout.decode(errors="replace").splitlines()[1:]
