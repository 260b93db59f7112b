package config

import "strings"

// expand replaces each ${NAME} in s. The result is not searched again.
func (c converter) expand(s setting) (setting, bool) {
	var missing []string
	wellFormed := true

	replace := func(text string) string {
		var out strings.Builder
		for {
			before, after, found := strings.Cut(text, "${")
			out.WriteString(before)
			if !found {
				return out.String()
			}
			name, rest, closed := strings.Cut(after, "}")
			wellFormed = wellFormed && closed && isVariableName(name)
			if strings.TrimSpace(c.env[name]) == "" {
				missing = append(missing, name)
			}
			out.WriteString(c.env[name])
			text = rest
		}
	}

	s.text = replace(s.text)
	for i, item := range s.items {
		s.items[i] = replace(item)
	}

	switch {
	case !wellFormed:
		c.report.add(s.key, "${ does not start a variable's name", "write ${NAME}, with only letters, digits and _ inside")
	case len(missing) > 0:
		c.report.add(s.key, "unset or empty in the environment: "+strings.Join(missing, ", "), "export it, or write the value here")
	}
	return s, wellFormed && len(missing) == 0
}

func isVariableName(name string) bool {
	const allowed = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_"
	return name != "" && strings.Trim(name, allowed) == ""
}
