"""Holds an output XML against one that Chroma wrote."""

from xml.etree import ElementTree

import numpy as np

CORRELATORS = ["Source_correlator/source_corr", "Prop_correlator/prop_corr",
               "SinkSmearedProp_correlator/sink_smeared_prop_corr", "Observables/w_plaq", "Link_observables/w_plaq"]


def numbers(node):
    return np.array(node.text.split(), float)


def relative_error(found, wanted):
    """The largest, entry by entry. Where Chroma has 0, it is the absolute error."""
    assert found.shape == wanted.shape
    return np.max(np.abs(found - wanted) / np.where(wanted == 0, 1, np.abs(wanted)))


def assertions(ours, theirs, metric):
    """The XPath, the error and the tolerance of each assertion in one of Chroma's metric files."""
    for assertion in ElementTree.parse(metric).iter("assertion"):
        path = assertion.get("xpath").removeprefix("/chroma/")
        assert assertion.get("comparison") == "relative"
        error = relative_error(numbers(ours.find(path)), numbers(theirs.find(path)))
        yield path, error, float(assertion.get("tolerance"))


def correlator_errors(ours, theirs, whole=True):
    """Of the plaquettes and correlators in each of Chroma's measurements; unless `whole`, in those that were made."""
    for own, stored in zip(ours.iterfind("InlineObservables/elem"), theirs.iterfind("InlineObservables/elem")):
        for path in CORRELATORS:
            if (wanted := stored.find("*/" + path)) is not None and (whole or len(own) > 0):
                yield relative_error(numbers(own.find("*/" + path)), numbers(wanted))
