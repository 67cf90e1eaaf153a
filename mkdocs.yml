# `make docs` builds the manual into site/. Neither the build nor the pages contact any host.
site_name: omicsnet
site_description: Cancer subtypes, labels and risk scores from multi-omics data
# Links then work from a folder on disk as well as from a server.
use_directory_urls: false
exclude_docs: /*.py
hooks: [docs/site_hooks.py]

validation:
  omitted_files: warn
  unrecognized_links: warn
  anchors: warn

theme:
  name: material
  font: false
  features: [content.code.copy, navigation.footer, navigation.sections]

markdown_extensions:
  - pymdownx.superfences
  - toc: {permalink: true}

plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          options:
            heading_level: 3
            show_root_heading: true
            show_root_full_path: false
            show_source: false
            show_bases: false
            separate_signature: true
            members_order: source
            docstring_section_style: list
            docstring_options: {returns_multiple_items: false, returns_named_value: false}

nav:
  - Start here: index.md
  - Tutorials:
      - The tutorials' data: tutorials/data.md
      - Discover and validate: tutorials/discover.md
      - Your own labels (notebook): tutorials/labels.ipynb
      - A risk score: tutorials/risk.md
      - A sweep with W&B: tutorials/sweep.md
      - Your own network: tutorials/network.md
      - From MOVICS, MOFA2, mixOmics or R: from-r.md
  - Your data:
      - data.md
      - clinical.md
      - formats.md
      - fetch.md
      - studies.md
      - simulate.md
  - Results:
      - verdict.md
      - report.md
      - survival.md
      - description.md
      - targets.md
  - New patients:
      - predicting.md
      - withheld.md
      - platforms.md
  - Methods:
      - methods.md
      - encoders.md
      - classifiers.md
      - khadirnaikar.md
      - takahashi.md
      - benchmarks.md
  - Look up:
      - messages.md
      - glossary.md
      - python.md
      - reference.md
      - settings.md
      - sweeps.md
      - extending.md
      - run-folder.md
      - model-format.md
      - architecture.md
