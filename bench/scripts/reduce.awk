# Words are compared with a prefix, so that awk never takes them for numbers.
"w" $1 != current { flush(); current = "w" $1 }
{ total += $2 }
END { flush() }

function flush() {
	if (current != "") print substr(current, 2) "\t" total
	total = 0
}
