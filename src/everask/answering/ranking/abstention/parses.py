"""Why a parsed answer is not given with confidence, however likely the parser finds it."""

from everask.answering.analysis import Analysis
from everask.answering.followups import dangling
from everask.answering.proposers.parser.accounting import Account
from everask.answering.ranking.options import Option

SURE = 0.85
"""The calibrated probability from which a reply may be confident."""
SURE_IF_VOUCHED = 0.6
"""Where the graph search has none of its own doubts about the same answer."""
CONTESTED, _LACKING = 0.12, 0.3


def firm_doubt(analysis: Analysis, option: Option, account: Account) -> str | None:
    """A name, value, number, date or negation that the query does not use, or that could mean two things."""
    question, texts = analysis.question, analysis.question.language.doubts
    if not account.follows and (pronoun := dangling(analysis)):
        return texts["refers"].format(x=question.quoted(pronoun))
    if strangers := account.strangers():
        return texts["unknown_name"].format(x=question.quoted(strangers))
    if unknown := account.unknown_texts():
        return texts["unknown_name"].format(x=f'"{unknown[0]}"')
    if namesakes := account.namesakes():
        said = question.quoted(account.words_in(namesakes[0].start, namesakes[0].stop))
        options = question.language.wording["or"].join(dict.fromkeys(value.text for value in namesakes[:4]))
        return texts["namesakes"].format(x=said, options=options)
    if (name := account.looked_up()) and option.candidate.size > 1:
        return texts["shared_name"].format(x=question.quoted(name))
    clear = [value for value in account.unused_values() if value.is_whole and value.fit > 0.85]
    left = [at for value in clear for at in account.words_in(value.start, value.stop)]
    left += (
        account.unused_numbers() + account.unused_periods() + account.unused_terms() + account.vague_periods()
    )
    left += [span.start for span in question.cues["negation"]] * account.ignores_negation()
    return texts["unplaced"].format(x=question.quoted(left)) if left else None


def weak_doubt(analysis: Analysis, account: Account | None, runner_up: float, unanswerable: float) -> str:
    """The likeliest cause of a low confidence."""
    question, texts = analysis.question, analysis.question.language.doubts
    left = account.unexplained() if account else []
    if left and (unanswerable > _LACKING or runner_up < CONTESTED):
        return texts["lacks" if unanswerable > _LACKING else "unplaced"].format(x=question.quoted(left))
    return texts["readings" if runner_up > CONTESTED else "weak"]
