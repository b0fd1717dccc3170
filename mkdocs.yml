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
  - mkdocs-jupyter:
      include: ["*.ipynb"]
      include_source: true
nav:
  - Start: index.md
  - Tutorials:
      - tutorials/README.md
      - tutorials/1-validate-across-cohorts.ipynb
      - tutorials/2-your-own-files.ipynb
      - tutorials/3-correct-rna-seq-batches.ipynb
      - tutorials/4-compare-models.ipynb
      - tutorials/5-genes-against-the-chart.ipynb
      - tutorials/6-fit-and-score.ipynb
      - tutorials/7-your-own-method.ipynb
      - tutorials/8-a-simulation-study.ipynb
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
