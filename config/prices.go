package config

import (
	"fmt"
	"maps"
	"slices"
)

// Priced reports whether the cost of a request can be worked out.
func (m Model) Priced() bool { return m.InputPrice != nil && m.OutputPrice != nil }

// Countable returns an error if money is capped and a model's calls would not count.
func (c Config) Countable(model string) error {
	if c.evadesCap(model) {
		return fmt.Errorf("the price of %s is not known, so the spending cap could not count it; the operator can add it under `models`", model)
	}
	return nil
}

// evadesCap reports whether money is capped and a model's calls would not count. OpenRouter
// gives the cost with each response.
func (c Config) evadesCap(model string) bool {
	provider, _ := Agent{Model: model}.SplitModel()
	return c.Limits.DailyCost+c.Limits.MonthlyCost > 0 && !c.Describe(model).Priced() && provider != "openrouter"
}

func (c Config) checkPrices(r *report) {
	if c.isLent(c.Media.Transcriber) && c.evadesCap(c.Media.Transcriber) {
		r.add(key{"media", "transcriber"}, "its price is not known, so the cap in money could not count it", "choose another, or the operator can add it under models")
	}
	for _, id := range slices.Sorted(maps.Keys(c.Agents)) {
		for _, model := range append([]string{c.Agents[id].Model}, c.Agents[id].Fallbacks...) {
			remedy := "add it under models"
			if c.isLent(model) {
				remedy = "the operator can add it under models in the gateway's own config"
			}
			if model != "" && c.evadesCap(model) {
				r.add(key{"agents", id, "model"}, "the price of "+printable(model)+" is not known, so the cap in money could not count it",
					remedy+", with input_price and output_price (0 if it is free), or cap tokens instead")
			}
		}
	}
}

// isLent reports whether a model is at a provider that the operator has granted.
func (c Config) isLent(model string) bool {
	provider, _ := Agent{Model: model}.SplitModel()
	p, defined := c.Providers[provider]
	return c.Tenancy != nil && defined && p.Guard == nil
}
