package config

// Media shapes how attachments are read.
type Media struct {
	// The `provider/name` that transcribes voice notes. See docs/media.md#transcription.
	// Default: `openai/gpt-4o-mini-transcribe` if every agent uses OpenAI, else none
	Transcriber string `mapstructure:"transcriber"`
}

// resolve needs c's providers resolved. OpenAI transcribes unasked only if it hears the chats anyway.
func (m Media) resolve(c Config, r *report) Media {
	openai, _ := VendorByID("openai")
	elsewhere := false
	for _, a := range c.Agents {
		provider, _ := a.SplitModel()
		elsewhere = elsewhere || c.Providers[provider].BaseURL != openai.BaseURL
	}
	if m.Transcriber == "" && !elsewhere && c.Providers[openai.ID].BaseURL == openai.BaseURL {
		m.Transcriber = "openai/gpt-4o-mini-transcribe"
	}
	if m.Transcriber != "" {
		m.Transcriber = resolveModel(r, key{"media", "transcriber"}, m.Transcriber, indexOf(c.Providers))
	}
	return m
}
