"""PowerPoint (.pptx), through python-pptx. Each slide is a section, with its notes."""

import io

from pptx.package import Package

from search.extract.files import archives
from search.extract.files.content import Content
from search.extract.files.paragraphs import drawing_text, text_of
from search.model import Page
from search.vertical import Source


def read(page: Page, source: Source) -> Content:
    content = archives.described(archives.opened(page.body))
    # pptx.Presentation() refuses slide shows (.ppsx) and templates, which have the same parts.
    for slide in Package.open(io.BytesIO(page.body)).presentation_part.presentation.slides:
        content.start_section()
        if (title := slide.shapes.title) is not None:
            content.add_heading(text_of(title.element))
        for shape in slide.shapes:
            if shape != title:
                content.add(text_of(shape.element))
        for relation in slide.part.rels.values():
            if relation.reltype.endswith(("/chart", "/diagramData")) and not relation.is_external:
                content.add(drawing_text(archives.xml(relation.target_part.blob)))
        if slide.has_notes_slide:
            for shape in slide.notes_slide.shapes:
                if not shape.element.xpath(".//p:ph[@type='sldNum' or @type='dt']"):
                    content.add(text_of(shape.element))
    return content
