"""The mathematics, in torch. Nothing here knows of text, data frames or scikit-learn.

Shapes use D documents, V terms, K topics, L vector dimensions and T periods. Wherever topics and the
background stand in one tensor, the background is column 0, so that there are K + 1 columns.
"""
