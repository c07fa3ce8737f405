package conf

import (
	"fmt"
	"strings"
)

// hadoopPackages are the Java packages, sub-packages included, whose classes have built-in equivalents.
var hadoopPackages = []string{"org.apache.hadoop.mapred.", "org.apache.hadoop.mapreduce.", "org.apache.hadoop.io.compress.", "org.apache.hadoop.streaming."}

// ClassName strips the package from a class of either generation of Hadoop's API.
// Any other name is returned whole.
func ClassName(name string) string {
	name = strings.TrimSpace(name)
	for _, prefix := range hadoopPackages {
		if strings.HasPrefix(name, prefix) {
			return name[strings.LastIndexByte(name, '.')+1:]
		}
	}
	return name
}

// class accepts the Hadoop classes that are built in, with or without their package.
func class(builtins ...string) valueType[string] {
	names := choice(builtins...)
	return valueType[string]{names.name, func(s string) (string, error) {
		name, err := names.parse(ClassName(s))
		if err != nil {
			return "", fmt.Errorf("the class %s is not built in, and Muster runs no Java: %w", s, err)
		}
		return name, nil
	}}
}
