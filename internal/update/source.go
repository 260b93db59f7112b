package update

import (
	"context"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"path"
	"strings"
	"time"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const (
	downloadTime = 15 * time.Minute
	listBytesMax = 1 << 20
)

// Source is where a candidate comes from.
type Source struct {
	// From is the path or the URL of a binary or a release archive.
	From string `json:"from"`
	// SHA256 is its checksum, or the path or https URL of a list that has it.
	SHA256 string `json:"sha256,omitempty"`
}

func isURL(place string) bool { return strings.Contains(place, "://") }

// Label names the source without the parts of a URL that may be secret.
func (s Source) Label() string { return label(s.From) }

func label(place string) string {
	if !isURL(place) {
		return place
	}
	u, err := url.Parse(place)
	if err != nil {
		return "the URL"
	}
	return u.Scheme + "://" + u.Host + u.Path
}

// fetch copies the source to a new file, and checks its sum.
func (s Source) fetch(ctx context.Context, web *http.Client, to string) error {
	ctx, cancel := context.WithTimeout(ctx, downloadTime)
	defer cancel()
	want, err := s.checksum(ctx, web)
	if err != nil {
		return err
	}
	body, err := open(ctx, web, s.From)
	if err != nil {
		return err
	}
	defer body.Close()
	if err := write(to, body); err != nil || want == "" {
		return err
	}

	got, err := SumOf(to)
	if err == nil && got != want {
		err = fmt.Errorf("its SHA-256 is %s, and should be %s; it is damaged, or is not the file that the checksum is for", got, want)
	}
	return err
}

// checksum returns "" for a path that was given none.
func (s Source) checksum(ctx context.Context, web *http.Client) (string, error) {
	given := strings.TrimSpace(s.SHA256)
	switch sum, ok := parseSum(given); {
	case ok:
		return sum, nil
	case given == "" && isURL(s.From):
		return "", errors.New("a URL needs its checksum; give that with --sha256, or as update.sha256 in the config")
	case given == "":
		return "", nil
	case isURL(given) && !strings.HasPrefix(strings.ToLower(given), "https://"):
		return "", errors.New("a list of checksums proves nothing unless it comes over https; give that address, or the checksum itself")
	}

	body, err := open(ctx, web, given)
	if err != nil {
		return "", fmt.Errorf("the checksum is not 64 hexadecimal digits, and cannot be read as a list of them: %w", err)
	}
	defer body.Close()
	list, err := io.ReadAll(transform.NewReader(io.LimitReader(body, listBytesMax), unicode.BOMOverride(transform.Nop)))
	if err != nil {
		return "", err
	}
	if sum, ok := lookUp(string(list), path.Base(s.Label())); ok {
		return sum, nil
	}
	return "", fmt.Errorf("%s has no checksum for it; the list must be as sha256sum prints it", label(given))
}

func parseSum(text string) (sum string, ok bool) {
	sum = strings.TrimPrefix(strings.ToLower(text), "sha256:")
	_, err := hex.DecodeString(sum)
	return sum, err == nil && len(sum) == 64
}

func lookUp(list, name string) (sum string, ok bool) {
	for line := range strings.Lines(list) {
		sum, file, _ := strings.Cut(strings.TrimSpace(line), " ")
		if path.Base(strings.TrimLeft(file, " *")) == name {
			return parseSum(sum)
		}
	}
	return "", false
}

func open(ctx context.Context, web *http.Client, place string) (io.ReadCloser, error) {
	if isURL(place) {
		return download(ctx, web, place)
	}
	if info, err := os.Stat(place); err == nil && !info.Mode().IsRegular() {
		return nil, errors.New("it is not a file; name a holdfast binary or a release's .tar.gz")
	}
	return os.Open(place)
}

func download(ctx context.Context, web *http.Client, address string) (io.ReadCloser, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	if err != nil {
		return nil, errors.New("it is not a web address")
	}
	// Or an archive that a server labels as compressed would be unpacked before it is summed.
	request.Header.Set("Accept-Encoding", "identity")
	response, err := web.Do(request)
	if failed, ok := errors.AsType[*url.Error](err); ok {
		return nil, failed.Err // The rest quotes the URL.
	}

	switch {
	case err != nil:
		return nil, err
	case response.StatusCode != http.StatusOK:
		err = fmt.Errorf("the server answered %d; check the address", response.StatusCode)
	case response.ContentLength > bytesMax:
		err = errTooLarge
	case request.URL.Scheme == "https" && !encrypted(response):
		err = errors.New("the server redirected from https to http")
	default:
		return response.Body, nil
	}
	return nil, errors.Join(err, response.Body.Close())
}

// encrypted reports whether a response, and each redirect before it, came over TLS.
func encrypted(response *http.Response) bool {
	return response == nil || response.TLS != nil && encrypted(response.Request.Response)
}
