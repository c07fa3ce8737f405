{ for (field = 1; field <= NF; field++) print "LongValueSum:" $field "\t1" }
