"""What every report of a study has: its inputs, its notes and the study itself."""

from triggerstudy.config.writing import as_text
from triggerstudy.display.section import Answer, Layout, Section
from triggerstudy.measurements.shared.input_tables import method_note, sample_tables
from triggerstudy.measurements.shared.record import Record
from triggerstudy.run.sample_records import Samples


def study_layout(
    record: Record, title: str, answers: list[Answer], sections: list[Section], verdict: str = ""
) -> Layout:
    """A report of these answers and sections, followed by where they came from."""
    return Layout(
        title,
        answers,
        [*sections, Section("Inputs", sample_tables(record.samples))],
        verdict=verdict,
        method=f"{method_note(record)} εB is the background's efficiency.",
        notices=record.notes,
        appendices={"Files": _file_list(record.samples), "The study": as_text(record.definition)},
        footer=f"triggerstudy {record.version}, {record.created}",
    )


def _file_list(samples: Samples) -> str:
    lines = []
    for name, sample in samples.items():
        lines.append(name)
        for file in sample.files:
            location = f"{file.path}:{file.tree}" if file.tree else file.path
            lines.append(f"  {location}  ({file.entries:,} entries)")
    return "\n".join(lines)
