"""Files: tables in every format, saved model runs, pattern files and archives."""
