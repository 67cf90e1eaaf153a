kind: csv
