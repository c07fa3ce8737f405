package capacity

import (
	"strings"

	"github.com/muster-mr/muster/taskscheduler/policyfile"
)

// hadoopTables holds Hadoop's names without their prefixes.
type hadoopTables struct {
	hadoop1, hadoop1Queue, yarn, yarnQueue, yarnLabel, monitor policyfile.Translations
}

func newHadoopTables() hadoopTables {
	to, noEffect := policyfile.To, policyfile.NoEffect
	atOnce := noEffect("jobs start as soon as their limits allow")
	return hadoopTables{
		hadoop1: policyfile.Translations{
			"maximum-system-jobs":                       to("jobs.max_active"),
			"maximum-tasks-per-heartbeat":               to("assign.max"),
			"maximum-tasks-after-offswitch":             {Key: "assign.max_off_switch", Convert: plusOne},
			"default-supports-priority":                 to("queues.root.priorities"),
			"default-minimum-user-limit-percent":        to("queues.root.min_user_percent"),
			"default-user-limit-factor":                 to("queues.root.user_limit_factor"),
			"default-maximum-active-tasks-per-queue":    to("queues.root.max_active_tasks"),
			"default-maximum-active-tasks-per-user":     to("queues.root.max_active_tasks_per_user"),
			"default-maximum-initialized-jobs-per-user": to("queues.root.max_active_jobs_per_user"),
			"default-init-accept-jobs-factor":           to("queues.root.accept_factor"),
			"init-poll-interval":                        atOnce,
			"init-worker-threads":                       atOnce,
		},
		hadoop1Queue: policyfile.Translations{
			"capacity":                                  to("capacity"),
			"maximum-capacity":                          to("max_capacity"),
			"minimum-user-limit-percent":                to("min_user_percent"),
			"user-limit-factor":                         to("user_limit_factor"),
			"supports-priority":                         to("priorities"),
			"maximum-initialized-active-tasks":          to("max_active_tasks"),
			"maximum-initialized-active-tasks-per-user": to("max_active_tasks_per_user"),
			"maximum-initialized-jobs-per-user":         to("max_active_jobs_per_user"),
			"init-accept-jobs-factor":                   to("accept_factor"),
			"acl-submit-job":                            to("submit_acl"),
			"acl-administer-jobs":                       to("administer_acl"),
			"state":                                     to("state"),
		},
		yarn: policyfile.Translations{
			"maximum-applications":           to("jobs.max"),
			"maximum-am-resource-percent":    to("jobs.active_fraction"),
			"resource-calculator":            {Key: "calculator", Convert: calculatorClass},
			"node-locality-delay":            {Key: "locality.node_offers", Unset: "0"},
			"queue-mappings":                 to("mappings"),
			"queue-mappings-override.enable": to("mappings_override"),
			"schedule-asynchronously.enable": to("assign.async"),

			"schedule-asynchronously.scheduling-interval-ms":   policyfile.WithUnit("assign.async_interval", "ms"),
			"per-node-heartbeat.maximum-offswitch-assignments": to("assign.max_off_switch"),
			"per-node-heartbeat.maximum-container-assignments": to("assign.max"),
		},
		yarnQueue: policyfile.Translations{
			"queues":                          noEffect("its queue is not listed"),
			"capacity":                        to("capacity"),
			"maximum-capacity":                to("max_capacity"),
			"minimum-user-limit-percent":      to("min_user_percent"),
			"user-limit-factor":               {Key: "user_limit_factor", Unset: "1e9"},
			"state":                           to("state"),
			"acl_submit_applications":         to("submit_acl"),
			"acl_administer_queue":            to("administer_acl"),
			"acl_administer_jobs":             to("administer_acl"),
			"maximum-applications":            to("max_jobs"),
			"max-parallel-apps":               to("max_active_jobs"),
			"maximum-am-resource-percent":     to("active_fraction"),
			"accessible-node-labels":          to("accessible_labels"),
			"default-node-label-expression":   to("default_label"),
			"ordering-policy":                 to("ordering"),
			"disable_preemption":              to("protected"),
			"auto-create-child-queue.enabled": to("parent"),
		},
		yarnLabel: policyfile.Translations{"capacity": to("capacity"), "maximum-capacity": to("max_capacity")},
		monitor: policyfile.Translations{
			monitorSwitch:                to("enabled"),
			"monitoring_interval":        policyfile.WithUnit("interval", "ms"),
			"max_wait_before_kill":       policyfile.WithUnit("warning", "ms"),
			"total_preemption_per_round": to("round_limit"),
			"max_ignored_over_capacity":  to("ignored_excess"),
			"natural_termination_factor": to("excess_fraction"),
			"observe_only":               to("observe_only"),
		},
	}
}

func calculatorClass(class string) string {
	name := class[strings.LastIndexByte(class, '.')+1:]
	return strings.NewReplacer("DefaultResourceCalculator", "memory", "DominantResourceCalculator", "dominant").Replace(name)
}
