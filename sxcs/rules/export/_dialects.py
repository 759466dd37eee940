"""How databases differ."""

from dataclasses import dataclass

from ...primitives.errors import InputError


@dataclass(frozen=True)
class Dialect:
    """In each form, {} stands for a column."""

    name: str  # The key of a primitive's spelling.
    title: str
    quote: str = '"'
    double: str = "DOUBLE"
    truth: str = "{}"  # As 1 or 0, from a Boolean or a number.
    text: str = "{}"  # For functions, in which case must matter.
    exact_text: str = "{}"  # For equality, in which trailing spaces must matter too.
    seconds: str | None = None  # From 1970 to a date or time, on the clock that it shows.
    bare_doubles: bool = True  # Whether 1e0 is a double, and not a decimal.
    overflows: bool = True  # Whether a result out of range is infinite, and not an error.
    subqueries: bool = True  # Whether a table within an expression can see the row.
    folds_case: bool = True  # In quoted names.

    def identifier(self, name: str) -> str:
        return _quoted(name, self.quote)

    def string(self, text: str) -> str:
        quoted = _quoted(text, "'")
        if self.name != "mysql" or (text.isascii() and "\\" not in text):
            return quoted
        # What a backslash means there depends on the server's settings.
        return f"_utf8mb4 X'{text.encode().hex()}'" if "\\" in text else f"_utf8mb4{quoted}"


PORTABLE = Dialect("sql", "SQLite and DuckDB")
DIALECTS = {
    dialect.name: dialect
    for dialect in (
        Dialect("sqlite", "SQLite", seconds="STRFTIME('%s', SUBSTR({}, 1, 19))"),
        Dialect(
            "duckdb",
            "DuckDB",
            seconds="EPOCH(CAST(SUBSTR(CAST({} AS TEXT), 1, 19) AS TIMESTAMP))",
        ),
        Dialect(
            "postgres",
            "PostgreSQL",
            double="DOUBLE PRECISION",
            truth="CAST({} AS INTEGER)",
            seconds="EXTRACT(EPOCH FROM CAST(SUBSTR(CAST({} AS TEXT), 1, 19) AS TIMESTAMP))",
            bare_doubles=False,
            overflows=False,
            folds_case=False,
        ),
        Dialect(
            "mysql",
            "MySQL and MariaDB",
            quote="`",
            text="(CONVERT({} USING utf8mb4) COLLATE utf8mb4_bin)",
            exact_text="CAST(CONVERT({} USING utf8mb4) AS BINARY)",
            seconds="TIMESTAMPDIFF(SECOND, '1970-01-01', SUBSTR({}, 1, 19))",
            overflows=False,
            subqueries=False,
        ),
    )
}
TRANSLATED = {"bigquery": "BigQuery", "snowflake": "Snowflake", "spark": "Spark"}


def _quoted(text: str, quote: str) -> str:
    if "\0" in text:
        raise InputError(f"cannot export {text!r} to sql, which has no NUL character")
    return quote + text.replace(quote, quote * 2) + quote
