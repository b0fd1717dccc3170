"""A MkDocs hook that shows each tutorial notebook as a page, with its stored tables and figures."""

from pathlib import PurePosixPath

from mkdocs.structure.files import File
from nbconvert import MarkdownExporter


def on_files(files, config):
    for notebook in [file for file in files if file.src_uri.endswith(".ipynb")]:
        path = PurePosixPath(notebook.src_uri)
        text, resources = MarkdownExporter().from_filename(notebook.abs_src_path, {"unique_key": path.stem})
        files.append(File.generated(config, str(path.with_suffix(".md")), content=text))
        for name, image in resources["outputs"].items():
            files.append(File.generated(config, str(path.with_name(name)), content=image))
    return files


def on_page_markdown(markdown, page, config, files):
    markdown = markdown.replace(".ipynb)", ".md)")
    notebook = PurePosixPath(page.file.src_uri).with_suffix(".ipynb")
    if files.get_file_from_path(str(notebook)):
        markdown += f"\n\n[Download this notebook]({notebook.name})\n"
    return markdown
