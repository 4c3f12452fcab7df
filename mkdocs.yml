site_name: sktopic
site_description: Entity-aware topic models for scikit-learn
strict: true

theme:
  name: material
  font: false
  features: [content.code.copy, navigation.sections, navigation.footer, search.highlight]
  palette:
    - media: "(prefers-color-scheme: light)"
      scheme: default
    - media: "(prefers-color-scheme: dark)"
      scheme: slate

nav:
  - Quick start: index.md
  - Guide:
      - Documents and terms: text.md
      - Choosing the topic count: topic-count.md
      - Linking: linking.md
      - Wikipedia2Vec: wikipedia2vec.md
      - Embeddings: embeddings.md
      - Topics over time: time.md
      - Steering topics: steering.md
      - Neural models: neural.md
      - Reading and sharing results: results.md
      - The command: command.md
      - Saving and loading: saving.md
      - Scale: scale.md
      - Moving from another library: migrating.md
  - Background:
      - Methods: methods.md
      - Benchmarks: benchmarks.md
      - The two papers: papers.md
      - Architecture: architecture.md
  - API reference: api.md

validation:
  omitted_files: warn
  anchors: warn
  unrecognized_links: warn

markdown_extensions:
  - admonition
  - pymdownx.highlight
  - pymdownx.superfences
  - toc:
      permalink: true
      toc_depth: 3

plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          paths: [.]
          options:
            docstring_style: numpy
            docstring_section_style: list
            filters: ["!^_"]
            heading_level: 3
            inherited_members: true
            merge_init_into_class: true
            separate_signature: true
            show_bases: false
            show_root_full_path: false
            show_root_heading: true
            show_source: false
