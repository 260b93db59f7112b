// Package pictures says which pictures a model can be shown as they are.
package pictures

import "slices"

// Accepted reports whether every provider takes a media type, which is in lower case.
func Accepted(mediaType string) bool {
	return slices.Contains([]string{"image/png", "image/jpeg", "image/gif", "image/webp"}, mediaType)
}
