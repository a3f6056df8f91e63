package engine

import (
	"archive/tar"
	"bytes"
	"os"
)

const systemPath = "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"

// ImportBinary makes an image that holds only a static infraweaver binary,
// and is otherwise configured as the Dockerfile's. It does for every run on
// the runner's root, and takes a moment where a build takes a minute.
func (e *Engine) ImportBinary(binary string) (image string, err error) {
	content, err := os.ReadFile(binary)
	if err != nil {
		return "", err
	}
	var archive bytes.Buffer
	w := tar.NewWriter(&archive)
	if err := w.WriteHeader(&tar.Header{Name: "infraweaver", Mode: 0o755, Size: int64(len(content))}); err != nil {
		return "", err
	}
	if _, err := w.Write(content); err != nil {
		return "", err
	}
	if err := w.Close(); err != nil {
		return "", err
	}
	image = "infraweaver:binary"
	_, err = e.dockerFrom(&archive, "import", "--change", "ENV PATH="+systemPath,
		"--change", `ENTRYPOINT ["/infraweaver"]`, "--change", `CMD ["action"]`, "-", image)
	return image, err
}
