"""Free text."""

import re

import numpy as np
import pandas as pd
import pytest
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import log_loss

import csovo_numba as cs
from csovo_numba import kernels
from csovo_numba._tables.words import hashed

from common import MATRIX, agreement, each, peak_bytes
from tables import fitted_on, tickets

(TEXTS, y), (NEW, y_new) = tickets(), tickets(seed=1)


def test_the_terms_are_words_stems_and_pairs():
    """Two texts share as many hashes as they share terms."""

    def terms(text):
        words = re.findall(r"[a-z0-9\u00e9]+|[!?\u4e00-\u9fff]", text.replace("'", ""))
        stems = {word[:4] + "-" for word in words if len(word) >= 4 and not word[3].isdigit()}
        return {*words, *stems, *zip(["", *words], [*words, ""])}

    rng = np.random.default_rng(0)
    pieces = ["card", "cards", "a", "don't", "12345", "caf\u00e9", "?", "!", " ", " ", ", ", "\u732b", "\u72ac"]
    texts = ["".join(rng.choice(pieces, rng.integers(12))) for _ in range(60)] + ["!" * 500, "a " * 500]
    (chunk,) = hashed(texts)
    found = [set(own.tolist()) for own in np.split(chunk.terms, chunk.starts[1:-1])]
    assert np.diff(chunk.starts).tolist() == [len(terms(text)) for text in texts]
    assert [[len(a & b) for a in found] for b in found] == [[len(terms(a) & terms(b)) for a in texts] for b in texts]


@each("how", ["labels", "costs", "costs that are known"])
@each("method", [cs.CSOVO, cs.MinimumRisk])
def test_words_alone_are_learnt_from(method, how):
    if how == "labels":
        model = method(cost_matrix=MATRIX).fit({"text": TEXTS}, y)
    elif how == "costs":
        model = method().fit({"text": TEXTS}, costs=MATRIX[y] * np.random.default_rng(0).lognormal(size=(600, 1)))
    else:
        model = cs.CSOVO().fit({"text": TEXTS}, y, costs={k: dict(enumerate(MATRIX[k])) for k in range(3)})
    assert model.columns_["text"].startswith("words; gives 3 scores")
    assert agreement(model.predict({"text": NEW}), y_new) > 0.97


def test_the_scores_are_as_good_as_a_tuned_peers():
    noisy = [np.where(np.random.default_rng(0).random(600) < 0.4, labels[::-1], labels) for labels in (y, y_new)]
    ours = -fitted_on(TEXTS, noisy[0]).encode({"odd": NEW})[np.arange(len(NEW)), 1 + noisy[1]].mean()
    words = TfidfVectorizer(ngram_range=(1, 2), min_df=2).fit(TEXTS)
    peers = [LogisticRegression(C=C).fit(words.transform(TEXTS), noisy[0]) for C in (0.3, 1, 3, 30)]
    assert ours < 1.03 * min(log_loss(noisy[1], peer.predict_proba(words.transform(NEW))) for peer in peers)


@each("seed", range(3))
@each("copies", [1, 3])
def test_no_reported_cost_gains_from_words_that_are_noise(seed, copies):
    texts, _ = tickets(600 // copies, seed)
    labels = np.random.default_rng([seed, 1]).integers(2, size=len(texts))
    X, labels = {"text": texts * copies, "id": range(600)}, np.tile(labels, copies)
    search = cs.CostSensitiveCV(cs.GradientBoosting(30)).fit(X, labels)
    assert search.columns_["text"].startswith("left out") and search.cv_results_["mean_cost"].min() > 0.42
    assert cs.compare(X, labels, {"ours": cs.CSOVO(cs.Logistic())})["ours"].mean_cost > 0.42


def test_the_reported_cost_of_words_that_say_little_is_that_of_new_rows():
    (texts, labels), (new, new_labels) = tickets(1500), tickets(6000, 1)
    labels, new_labels = (np.where(np.arange(len(k)) % 2, k[::-1], k) for k in (labels, new_labels))
    search = cs.CostSensitiveCV(cs.GradientBoosting(30)).fit({"text": texts}, labels)
    assert search.cv_results_["mean_cost"][search.best_index_] > -search.score({"text": new}, new_labels) - 0.03


def test_a_word_means_another_thing_in_another_column():
    other, _ = tickets(seed=2)
    model = cs.CSOVO().fit({"subject": TEXTS, "reply": other}, y)
    assert agreement(model.predict({"subject": NEW, "reply": other}), y_new) > 0.95


def test_text_without_spaces():
    texts = ["".join(chr(0x4E00 + hash_) for hash_ in (sum(map(ord, w)) for w in text.split())) for text in TEXTS + NEW]
    assert agreement(fitted_on(texts[:600], y).predict({"odd": texts[600:]}), y_new) > 0.75


def test_a_row_is_scored_alike_alone_loaded_and_exported_and_the_file_holds_no_text(tmp_path):
    model = cs.CSOVO().fit(pd.DataFrame({"text": [None, *TEXTS[1:]]}), y)
    model.save(tmp_path / "model")
    new = {"text": [None, "N/A", "REFUND, please", *NEW[:20]]}
    expected = model.decision_function(new)
    alone = [cs.load(tmp_path / "model").decision_function({"text": text})[0] for text in new["text"]]
    exported = np.empty_like(expected)
    kernels.scores(model.export(), model.encode(new), exported)
    assert np.array_equal(alone, expected) and np.array_equal(exported, expected)
    assert np.array_equal(expected[0], expected[1]) and expected[2].argmax() == 0
    assert b"refund" not in (tmp_path / "model").read_bytes()


def test_a_few_sentences_are_words_and_repeated_names_are_levels():
    few = ["my card was stolen today", "someone has stolen my purse", "how do I open an account", "open a new account"]
    model = fitted_on(few, [1, 1, 0, 0])
    assert model.predict({"odd": ["it was stolen", "an account please"]}).tolist() == [1, 0]
    stations = [f"Main Street & {number}th Avenue" for number in range(30)] * 10
    assert fitted_on(stations).columns_["odd"] == "category: 30 levels"
    assert fitted_on(stations, columns={"odd": "words"}).columns_["odd"].startswith("words")


def test_memory_follows_the_characters_and_not_the_longest_cell():
    texts = ["word " * 20_000, *TEXTS[1:]]
    assert peak_bytes(lambda: fitted_on(texts, y)) < 100 * sum(map(len, texts))
    rows = [[text, *range(9)] for text in texts]
    assert peak_bytes(lambda: cs.CSOVO(cs.Logistic()).fit(rows, y)) < 100 * sum(map(len, texts))


def test_later_batches_use_the_words_of_the_first():
    model = cs.CSOVO(cs.SGDSVM())
    for seed in (0, 2, 3):
        texts, labels = tickets(300, seed)
        model.partial_fit({"text": texts}, labels)
    assert agreement(model.predict({"text": NEW}), y_new) > 0.95
    with pytest.raises(ValueError, match="derives others from column 'text'"):
        model.linear_weights()


@each("filler", [None, "no comment was given here"])
@each("seed", [0, 1, 6])
def test_a_column_that_is_mostly_blank_is_learnt_from(filler, seed):
    texts, labels = tickets(5000, seed)
    model = fitted_on([text if row % 25 == 0 else filler for row, text in enumerate(texts)], labels)
    assert model.score({"odd": NEW}, y_new) > -0.05


def test_neither_weights_nor_a_categorical_type_make_levels_of_texts():
    weighted = cs.CSOVO(cs.Logistic()).fit({"odd": TEXTS}, y, sample_weight=np.full(len(y), 10))
    for model in (weighted, fitted_on(pd.Categorical(TEXTS), y)):
        assert model.score({"odd": NEW}, y_new) > -0.05


@each("seed", range(3))
def test_names_that_recur_are_learnt_as_well_as_levels_are(seed):
    """No two names share a telling word, so only those that training saw can be known."""
    rng = np.random.default_rng(seed)
    names = np.array(["".join(rng.choice(list("abcdefghiklmnop"), 8)) + " trading ltd" for _ in range(2000)])
    labels, chances = rng.integers(2, size=2000), np.arange(1, 2001) ** -0.7
    old, new = rng.choice(2000, (2, 1500), p=chances / chances.sum())
    words, levels = (cs.CSOVO(columns=told).fit({"to": names[old]}, labels[old]) for told in ({}, {"to": "category"}))
    assert words.columns_["to"].startswith("words")
    assert words.score({"to": names[new]}, labels[new]) > levels.score({"to": names[new]}, labels[new]) - 0.04


def test_copies_of_one_class_fake_no_saving():
    texts, _ = tickets(440)
    rows = np.r_[np.arange(400), np.random.default_rng(0).integers(400, 440, size=400)]
    result = cs.compare({"text": np.array(texts)[rows]}, rows >= 400, {"ours": cs.CSOVO(cs.Logistic())})
    assert result["ours"].mean_cost > 0.35
