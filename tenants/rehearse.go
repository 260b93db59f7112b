package tenants

import "github.com/holdfast-gateway/holdfast/persistence"

// Rehearse is [Registry.Start] without the start: it returns why each active tenant that could not run could not.
func (r *Registry) Rehearse() map[persistence.Tenant]string {
	all, problems := r.all(), map[persistence.Tenant]string{}
	r.configureAhead(all)
	for _, e := range all {
		if e.ahead != nil && e.ahead.problem != nil && e.stored.Load().State == Active {
			problems[e.name] = e.ahead.problem.Error()
		}
	}
	return problems
}
