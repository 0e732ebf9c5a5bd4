"""Turns a choice of models into objects. Each loader imports its own library, so that a command pays only for
the models that it runs."""

from pathlib import Path
from typing import TYPE_CHECKING

from classla_web.annotate import Annotator, Tokeniser
from classla_web.models.choice import AnnotatorChoice, Choice
from classla_web.models.devices import Services

if TYPE_CHECKING:
    from classla_web.classify.transformer import Network


def load_tokeniser(choice: AnnotatorChoice) -> Tokeniser:
    if choice.kind == "stanza":
        from classla_web.annotate.official.stanza import StanzaTokeniser

        return StanzaTokeniser(choice.stanza_folder, choice.language.code)
    from classla_web.annotate.tokenisers import standard_tokeniser
    from classla_web.annotate.tokenisers.reldi import ReldiTokeniser

    if choice.type == "nonstandard":
        return ReldiTokeniser(choice.language.classla, nonstandard=True)
    return standard_tokeniser(choice.language)


def load_annotator(choice: AnnotatorChoice, device: str) -> Annotator:
    if choice.kind == "compact":
        from classla_web.annotate.compact.annotator import CompactAnnotator

        return CompactAnnotator(choice.language)
    import torch

    if choice.kind == "stanza":
        from classla_web.annotate.official.stanza import StanzaAnnotator

        return StanzaAnnotator(choice.stanza_folder, choice.language.code, torch.device(device))
    from classla_web.annotate.official.classla import ClasslaAnnotator
    from classla_web.annotate.official.pretagging import pretagger

    pretrain, pos, lemma = (model.path for model in choice.models)
    return ClasslaAnnotator(pretrain, pos, lemma, pretagger(choice.language.classla, choice.type), torch.device(device))


def load_network(folder: Path, device: str) -> "Network":
    import torch

    from classla_web.classify.transformer_network import TransformerNetwork

    return TransformerNetwork(folder, torch.device(device)).probabilities


def load_services(choice: Choice, device: str) -> Services:
    """What a device's server offers: "genre", "topic" and "annotate", where those models are not compact."""
    import torch

    torch.set_num_threads(1)
    torch.empty(1, device=device)  # a fault of the device must not pass for one of a model's file
    services: Services = {attribute: load_network(model.path, device) for attribute, model in choice.transformers}
    if choice.annotator.models:
        return {**services, "annotate": load_annotator(choice.annotator, device).annotate}
    return services
