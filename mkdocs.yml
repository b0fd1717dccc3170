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
hooks: [.ci/notebook_pages.py]
nav:
  - Start: index.md
  - Tutorials:
      - tutorials/README.md
      - tutorials/1-validate-across-cohorts.md
      - tutorials/2-your-own-files.md
      - tutorials/3-correct-rna-seq-batches.md
      - tutorials/4-compare-models.md
      - tutorials/5-genes-against-the-chart.md
      - tutorials/6-fit-and-score.md
      - tutorials/7-your-own-method.md
      - tutorials/8-a-simulation-study.md
  - 1. Read:
      - study-files.md
      - formats.md
      - genes.md
  - 2. Check:
      - check.md
  - 3. Correct:
      - merge.md
  - 4. Compare:
      - meta.md
      - compare.md
      - learners.md
  - 5. Validate:
      - validate.md
      - model.md
      - figures.md
      - added-value.md
      - classify.md
      - variance.md
  - 6. Hand over:
      - signatures.md
  - Reference:
      - simulation.md
      - methods.md
      - coming-from-r.md
      - parallel.md
      - performance.md
      - api.md
      - architecture.md
