BEGIN { OFS = "\t" }
{ for (field = 1; field <= NF; field++) print $field, 1 }
