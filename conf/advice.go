package conf

import (
	"maps"
	"path"
	"slices"
	"strings"
)

// Inert is a family of Hadoop's properties that Muster accepts but does not act on.
type Inert struct {
	// Patterns are names in which * stands for any text.
	Patterns []string
	Reason   string
}

// InertProperties lists what is accepted without effect. A row of [Table] overrides it.
func InertProperties() []Inert {
	return []Inert{
		{strings.Fields(`mapred*.java.opts mapred*.jvm.* mapred*.child.ulimit mapred*.log.level mapred*.classpath*
			mapreduce.job.classloader* mapred*.task.profile*`), "Muster runs no Java"},
		{strings.Fields(`yarn.* mapreduce.framework.name mapreduce.job.ubertask.* mapreduce.am.* mapreduce.jobhistory.*`),
			"Muster has no YARN"},
		{strings.Fields(`io.sort.record.percent *.sort.spill.percent io.file.buffer.size mapred*.shuffle.*.percent
			mapred*.reduce.input.buffer.percent mapred*.merge.threshold mapreduce.reduce.merge.inmem.threshold`),
			"Muster sizes its buffers itself"},
		{strings.Fields(`mapreduce.fileoutputcommitter.* mapred.output.committer.class`),
			"output always appears whole, with _SUCCESS"},
		{strings.Fields(`mapred.create.symlink mapreduce.job.cache.symlink.create`), "shipped files always appear in the task's folder"},
		{strings.Fields(`mapred*.skip.*records mapred*.skip.*groups mapred.skip.* mapreduce.task.skip.*`),
			"bad records are not skipped one by one; mapreduce.map.failures.maxpercent skips whole tasks"},
		{strings.Fields(`job.end.notification.url mapreduce.job.end-notification.*`), "use 'muster job wait'"},
		{strings.Fields(`mapred.job.tracker mapreduce.jobtracker.address`), "choose the cluster with --cluster or -jt"},
		{strings.Fields(`mapred*.jobtracker.* mapred*.tasktracker.* mapred*.cluster.* mapred.local.dir mapred.system.dir`),
			"daemons take their settings from muster.toml"},
	}
}

// NoEffect returns why a property of Hadoop's does nothing, or nothing if it is not such a property.
func NoEffect(name string) string {
	if byName[name] != nil {
		return ""
	}
	for _, inert := range InertProperties() {
		for _, pattern := range inert.Patterns {
			if matched, _ := path.Match(pattern, name); matched {
				return inert.Reason
			}
		}
	}
	return ""
}

// suggest returns the known property that name is probably a slip for, or nothing.
func suggest(name string) string {
	if byName[name] != nil {
		return ""
	}
	// Mixing the prefix of one generation of Hadoop with the rest of the other is the commonest slip.
	prefix, rest, _ := strings.Cut(name, ".")
	if other := map[string]string{"mapred": "mapreduce.", "mapreduce": "mapred."}[prefix] + rest; other != rest && byName[other] != nil {
		return other
	}
	return Nearest(name, slices.Sorted(maps.Keys(byName)))
}

// Advice returns what to tell somebody who sets a property that will not do what they expect, or nothing.
func Advice(name string) string {
	// A slip in a known name may also match a pattern of the inert ones.
	if near := suggest(name); near != "" {
		return name + " is not a known property: did you mean " + near + "?"
	}
	if reason := NoEffect(name); reason != "" {
		return name + " has no effect: " + reason
	}
	return ""
}
