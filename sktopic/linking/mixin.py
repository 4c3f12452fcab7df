"""What a scikit-learn step needs in order to pass documents on in a pipeline."""

from typing import Any, Self

from sklearn.utils import Tags


class LinkerMixin:
    """For a transformer that turns texts into documents, and learns nothing from them."""

    def set_output(self, *, transform: str | None = None) -> Self:
        """Do nothing: the output is always documents. This lets a pipeline's ``set_output`` through."""
        return self

    def get_feature_names_out(self, input_features: Any = None) -> Any:
        """Pass names through, so that a pipeline can ask its later steps for theirs."""
        return input_features

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()  # type: ignore[misc]
        tags.input_tags.string, tags.input_tags.two_d_array = True, False
        tags.requires_fit = False
        return tags
