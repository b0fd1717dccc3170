site_name: jointomics
theme:
  name: readthedocs
  highlightjs: false
use_directory_urls: false
validation:
  anchors: warn
  omitted_files: warn
markdown_extensions: [tables, toc]
plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          options:
            docstring_style: numpy
            show_root_heading: true
            show_root_full_path: false
            show_source: false
            heading_level: 3
nav:
  - Start: index.md
  - Tutorials: tutorials/README.md
  - Commands:
      - study-files.md
      - check.md
      - merge.md
      - meta.md
      - validate.md
      - signatures.md
      - added-value.md
      - classify.md
      - variance.md
      - simulation.md
  - Reference:
      - methods.md
      - coming-from-r.md
      - parallel.md
      - performance.md
      - api.md
      - architecture.md
