site_name: sktransform
site_description: Transformation models for regression, as scikit-learn estimators
exclude_docs: |
  refresh.py
  __pycache__/

theme:
  name: readthedocs
  navigation_depth: 2

markdown_extensions:
  - fenced_code
  - tables
  - toc: { permalink: true }

validation:
  omitted_files: warn
  unrecognized_links: warn
  anchors: warn

plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          options:
            docstring_style: numpy
            docstring_section_style: list
            inherited_members: true
            merge_init_into_class: true
            separate_signature: true
            show_bases: false
            show_root_heading: true
            show_root_full_path: false
            show_source: false
            filters: ["!^_"]

nav:
  - index.md
  - Tutorials:
      - boosting.md
      - many-columns.md
      - trial.md
      - biomarker.md
      - time-to-event.md
      - detection-limits.md
      - ordinal.md
      - random-effects.md
  - Guides:
      - models.md
      - distributions.md
      - formulas.md
      - tables.md
      - inference.md
      - few-clusters.md
      - beyond-shift.md
      - rank-based.md
      - saving.md
      - from-r.md
      - limits.md
  - Evidence:
      - prediction.md
      - speed.md
      - simulations.md
      - paper.md
  - API:
      - api/estimators.md
      - api/functions.md
      - api/results.md
      - api/metrics.md
      - api/diagnostics.md
      - api/plots.md
      - api/ustats.md
  - Contributing:
      - code-map.md
      - covariance.md
