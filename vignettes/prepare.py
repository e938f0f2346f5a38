"""Writes the rest of the site: the guides, both references, and a sample report."""

import inspect
import re
import shutil
import subprocess
import textwrap
from annotationlib import Format
from functools import cached_property
from pathlib import Path

import pyclobe as pc
import pyclobe_rcompat as rc
from pyclobe import pitman_yor

SITE = Path(__file__).parent
ROOT = SITE.parent

FUNCTIONS = {
    "The study": "proportions means read_schedule patterns explore compare",
    "Further analyses": "replication split_half recovery sweep compare_groups forecast "
    "plot_pattern",
    "Files": "read_table read_patterns write_patterns FallbackNames",
    "Rules and universal sets": "Rule Universe",
    "clobe's other functions": "imac gdistance pattern_distance orderings brutes",
    "Counting": "semiorders fubini stirling2",
}
LISTED_NAMES = " ".join(FUNCTIONS.values()).split()
CLASSES = [
    name for name in pc.__all__ if inspect.isclass(getattr(pc, name)) and name not in LISTED_NAMES
]
ERRORS = [name for name in CLASSES if issubclass(getattr(pc, name), Exception)]
OTHER_CONDITIONS = [
    name for name, item in vars(pc.errors).items() if inspect.isclass(item) and name not in ERRORS
]
PAGES = {
    "python": (
        "Python functions",
        [(title, pc, names.split()) for title, names in FUNCTIONS.items()],
    ),
    "python-results": (
        "Python results",
        [
            ("Results", pc, [name for name in CLASSES if name not in ERRORS]),
            ("Errors", pc, ERRORS),
            ("pyclobe.errors", pc.errors, OTHER_CONDITIONS),
        ],
    ),
    "python-models": (
        "Python models",
        [("pyclobe.models", pc.models, [name for name in pc.models.__all__ if name != "BUILT_IN"])],
    ),
    "python-more": (
        "Python: Pitman-Yor and R",
        [
            ("pyclobe.pitman_yor", pitman_yor, pitman_yor.__all__),
            ("pyclobe_rcompat", rc, [name for name in rc.__all__ if name != "converter"]),
        ],
    ),
}
PAGE_OF_NAME = {
    name: page for page, (_, parts) in PAGES.items() for *_, names in parts for name in names
}
CONSTRUCTED = ("Rule", "Universe", "PatternSet", "RClobe", *pitman_yor.__all__, *pc.models.BUILT_IN)


HIDDEN_MEMBERS = {"compare_values", "classify_differences", "get_common_tolerance", "agrees_with"}


def link_class_names(text: str) -> str:
    def replace_link(code: re.Match) -> str:
        return (
            f"[{code[0]}]({PAGE_OF_NAME[code[1]]}.md#{code[1]})"
            if code[1] in PAGE_OF_NAME
            else code[0]
        )

    return re.sub(r"`([A-Z]\w+)`", replace_link, text)


def format_signature(name: str, item: object) -> str:
    parameters = [
        p.replace(annotation=p.empty)
        for p in inspect.signature(item, annotation_format=Format.STRING).parameters.values()
        if p.name != "self"
    ]
    call = textwrap.fill(f"{name}{inspect.Signature(parameters)}", 90, subsequent_indent="    ")
    return f"```python\n{call}\n```"


def format_docstring(item: object) -> str:
    """A docstring in Google's style, as Markdown."""
    parts = re.split(
        r"(?m)^(Args|Attributes|Returns|Raises|Examples):\n", inspect.getdoc(item) or ""
    )
    blocks = [link_class_names(parts[0])]
    for title, indented in zip(parts[1::2], parts[2::2], strict=True):
        body = textwrap.dedent(indented).strip()
        if title == "Examples":
            body = f"```text\n{body}\n```"
        elif title != "Returns":
            entries = re.findall(r"(?ms)^([*\w]+): (.*?)(?=^\S|\Z)", body)
            body = "\n\n".join(
                f"`{name}`\n: {link_class_names(' '.join(text.split()))}" for name, text in entries
            )
        body = link_class_names(body) if title == "Returns" else body
        blocks.append(f"**{title.replace('Args', 'Arguments')}**\n\n{body}")
    return "\n\n".join(blocks)


def format_entry(name: str, item: object) -> str:
    blocks = [f"### {name} {{#{name}}}"]
    if not inspect.isclass(item) or name in CONSTRUCTED:
        blocks.append(format_signature(name, item))
    blocks.append(format_docstring(item))
    # A base class without an entry of its own is documented with its subclasses.
    bases = [
        item,
        *(base for base in getattr(item, "__bases__", ()) if base.__name__ == "SearchResult"),
    ]
    members = (
        {k: v for base in bases for k, v in vars(base).items()} if inspect.isclass(item) else {}
    )
    for member, value in members.items():
        is_method = inspect.isfunction(value)
        is_shown = is_method or isinstance(value, property | cached_property)
        if is_shown and value.__doc__ and member[0] != "_" and member not in HIDDEN_MEMBERS:
            blocks.append(f"#### {name}.{member} {{#{name}.{member}}}")
            blocks += [format_signature(member, value)] if is_method else []
            blocks.append(format_docstring(value))
    return "\n\n".join(blocks)


def build_python_page(title: str, parts: list) -> str:
    index = [
        f"- **{name}:** " + ", ".join(f"[{n}](#{n})" for n in names) for name, _, names in parts
    ]
    blocks = [f'---\ntitle: "{title}"\n---', "\n".join(index)]
    for name, package, names in parts:
        blocks += [f"## {name}", *(format_entry(n, getattr(package, n)) for n in names)]
    return "\n\n".join(blocks) + "\n"


def build_r_page() -> str:
    files = sorted(
        (ROOT / "r-compat" / "rpackage" / "man").glob("*.Rd"), key=lambda f: f.stem.lower()
    )
    aliases = {f.stem: re.findall(r"\\alias\{([\w-]+)\}", f.read_text()) for f in files}
    topic_of = {alias: topic for topic, names in aliases.items() for alias in names}
    index = sorted(set(topic_of) - {"pyclobe", "pyclobe-package"}, key=str.lower)
    blocks = ["---\ntitle: R functions\n---", ", ".join(f"[{n}](#r-{topic_of[n]})" for n in index)]

    def replace_link(match: re.Match) -> str:
        topic = topic_of.get(match[2]) if match[1] == "pyclobe" else None
        return f'<a href="#r-{topic}">{match[3]}</a>' if topic else match[3]

    for file in files:
        code = "tools::Rd2HTML(commandArgs(TRUE), package = 'pyclobe', dynamic = TRUE)"
        page = subprocess.check_output(["Rscript", "-e", code, file], text=True)
        title, body = re.search(r"(?s)<h2[^>]*>(.*?)</h2>(.*?)(?:<hr>|</main>)", page).groups()
        body = re.sub(
            r'(?s)<a href="\.\./\.\./(\w+)/(?:help|html)/([^"]+?)(?:\.html)?">(.*?)</a>',
            replace_link,
            body,
        )
        body = re.sub(r"(?s)<p><a href='../Example.*?</p>", "", body).replace("h3>", "h4>")
        body = re.sub(r'<h3 id="\w+">', "<h4>", body)
        blocks += [
            f"## {title} {{#r-{file.stem}}}",
            f'```{{=html}}\n<div class="r-help">{body}</div>\n```',
        ]
    return "\n\n".join(blocks) + "\n"


def convert_guide(text: str) -> str:
    """A page of docs/, with its heading as its title, and its links as the site needs them."""
    title, _, body = text.removeprefix("# ").partition("\n")
    body = (
        body.replace("../vignettes/", "../")
        .replace("../CHANGELOG", "changelog")
        .replace("(docs/", "(")
    )
    return f'---\ntitle: "{title}"\n---\n{body}'


def main() -> None:
    pages = {
        f"docs/{path.name}": convert_guide(path.read_text())
        for path in (ROOT / "docs").glob("*.md")
    }
    pages["docs/changelog.md"] = convert_guide((ROOT / "CHANGELOG.md").read_text())
    pages |= {f"reference/{name}.md": build_python_page(*page) for name, page in PAGES.items()}
    pages["reference/r.md"] = build_r_page()
    for directory in ("docs", "reference", "_site"):
        shutil.rmtree(SITE / directory, ignore_errors=True)
    for name, text in pages.items():
        (SITE / name).parent.mkdir(exist_ok=True)
        (SITE / name).write_text(text, "utf-8")
    subprocess.run(["pyclobe", "demo", "--report", SITE / "sample-report.html"], check=True)


if __name__ == "__main__":
    main()
