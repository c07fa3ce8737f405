package storage

import (
	"bufio"
	"cmp"
	"context"
	"crypto/aes"
	"crypto/cipher"
	"crypto/hmac"
	"crypto/md5"
	"crypto/rand"
	"crypto/rc4"
	"encoding/base64"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math/bits"
	"regexp"
	"slices"
	"time"

	"google.golang.org/protobuf/encoding/protodelim"

	pb "github.com/muster-mr/muster/internal/storage/hdfspb"
)

// With dfs.encrypt.data.transfer, a transfer starts with SASL's DIGEST-MD5 (RFC 2831). It goes on in AES if the
// DataNode agrees, and otherwise in that mechanism's RC4. HDFS offers nothing newer.
const (
	saslGreeting = "\xde\xad\xbe\xef"
	suiteAESCTR  = 2
	// A sealed message ends in ten bytes of HMAC, and then a type and a number that are not encrypted.
	saslMACSize, saslTrailerSize = 10, 6
	// saslMessageSize is well within the mechanism's default buffer.
	saslMessageSize = 32 << 10
)

var (
	saslOffer   = regexp.MustCompile(`realm="([^"]*)",nonce="([^"]*)".*cipher="([^"]*,)?rc4[,"]`)
	errNoRC4    = errors.New("it does not offer the cipher rc4: set dfs.encrypt.data.transfer.algorithm to rc4, or leave it out")
	errTampered = errors.New("its encrypted message is not authentic")
)

// transferKey returns the key that DataNodes ask for, or nil if they encrypt nothing.
func (h *hdfsStore) transferKey(ctx context.Context) (*pb.TransferKey, error) {
	defaults, err := h.serverDefaults(ctx)
	if !defaults.GetEncryptTransfer() {
		return nil, err
	}
	if key := h.key.Load(); time.Now().UnixMilli() < key.GetExpires() {
		return key, nil
	}
	var answer pb.TransferKeyAnswer
	err = h.call(ctx, "getDataEncryptionKey", &pb.Empty{}, &answer)
	h.key.Store(answer.Key)
	return answer.Key, err
}

// encrypt proves the key to the DataNode, and has the rest of the transfer encrypted.
func (t *transfer) encrypt(key *pb.TransferKey) error {
	challenge, err := t.negotiate(saslGreeting, &pb.Negotiation{})
	if err != nil {
		return err
	}
	offer := saslOffer.FindStringSubmatch(string(challenge.Payload))
	if offer == nil {
		return errNoRC4
	}
	realm, nonce, ownNonce, encode := offer[1], offer[2], rand.Text(), base64.StdEncoding.EncodeToString
	user := fmt.Sprint(key.GetId(), " ", key.GetPool(), " ", encode(key.Nonce))
	secret := md5Of("%s:%s:%s", md5Of("%s:%s:%s", user, realm, encode(key.Key)), nonce, ownNonce)
	proof := func(method string) []byte {
		return md5Of("%x:%s:00000001:%s:auth-conf:%x", secret, nonce, ownNonce, md5Of("%s:hdfs/0:%032d", method, 0))
	}
	response := fmt.Appendf(nil, `charset=utf-8,username=%q,realm=%q,nonce=%q,nc=00000001,cnonce=%q,digest-uri="hdfs/0",response=%x,qop=auth-conf,cipher="rc4"`,
		user, realm, nonce, ownNonce, proof("AUTHENTICATE"))
	verdict, err := t.negotiate("", &pb.Negotiation{Payload: response, Ciphers: []*pb.Cipher{{Suite: new(int32(suiteAESCTR))}}})
	if err != nil {
		return err
	}
	if !hmac.Equal(verdict.Payload, fmt.Appendf(nil, "rspauth=%x", proof(""))) {
		return errTampered
	}
	in := &saslReader{saslLayer: newSASLLayer(secret, "server-to-client"), from: t.in}
	if len(verdict.Ciphers) > 0 {
		return t.switchToAES(verdict.Ciphers[0], &in.saslLayer)
	}
	t.in, t.out = bufio.NewReader(in), &saslWriter{newSASLLayer(secret, "client-to-server"), t.out}
	return nil
}

func (t *transfer) negotiate(greeting string, message *pb.Negotiation) (*pb.Negotiation, error) {
	message.Status = new(int32(0))
	if _, err := t.out.Write(appendDelimited([]byte(greeting), message)); err != nil {
		return nil, err
	}
	answer := &pb.Negotiation{}
	err := protodelim.UnmarshalFrom(t.in, answer)
	if err == nil && answer.GetStatus() != 0 {
		err = refusal{&pb.TransferAnswer{Status: answer.Status, Message: answer.Message}}
	}
	return answer, err
}

// switchToAES uses the keys that the DataNode has sent sealed. In and out are named from its side.
func (t *transfer) switchToAES(keys *pb.Cipher, layer *saslLayer) error {
	toNode, toErr := aesStream(layer.open(keys.InKey), keys.InIv, 0)
	fromNode, fromErr := aesStream(layer.open(keys.OutKey), keys.OutIv, 0)
	t.in, t.out = bufio.NewReader(cipher.StreamReader{S: fromNode, R: t.in}), cipher.StreamWriter{S: toNode, W: t.out}
	return cmp.Or(toErr, fromErr)
}

// aesStream returns AES in counter mode, from an offset in the stream.
func aesStream(key, iv []byte, offset int64) (cipher.Stream, error) {
	block, err := aes.NewCipher(key)
	if err != nil || len(iv) != aes.BlockSize {
		return nil, errors.New("the key for AES is malformed")
	}
	high, low := binary.BigEndian.Uint64(iv), binary.BigEndian.Uint64(iv[8:])
	low, carry := bits.Add64(low, uint64(offset/aes.BlockSize), 0)
	stream := cipher.NewCTR(block, binary.BigEndian.AppendUint64(binary.BigEndian.AppendUint64(nil, high+carry), low))
	skipped := make([]byte, offset%aes.BlockSize)
	stream.XORKeyStream(skipped, skipped)
	return stream, nil
}

func md5Of(format string, values ...any) []byte {
	sum := md5.Sum(fmt.Appendf(nil, format, values...))
	return sum[:]
}

// saslLayer seals or opens the messages of one direction, in order.
type saslLayer struct {
	cipher  *rc4.Cipher
	signing []byte
	number  uint32
}

func newSASLLayer(secret []byte, direction string) saslLayer {
	stream, _ := rc4.NewCipher(md5Of("%sDigest H(A1) to %s sealing key magic constant", secret, direction)) // The key's size is valid.
	return saslLayer{cipher: stream, signing: md5Of("%sDigest session key to %s signing key magic constant", secret, direction)}
}

// sign returns what follows the next message.
func (l *saslLayer) sign(message []byte) []byte {
	number := binary.BigEndian.AppendUint32(nil, l.number)
	l.number++
	mac := hmac.New(md5.New, l.signing)
	mac.Write(number)
	mac.Write(message)
	return slices.Concat(mac.Sum(nil)[:saslMACSize], []byte{0, 1}, number)
}

func (l *saslLayer) crypt(sealed []byte) {
	secret := sealed[:len(sealed)-saslTrailerSize]
	l.cipher.XORKeyStream(secret, secret)
}

// open decrypts a message in place. It returns nil if the message is not authentic.
func (l *saslLayer) open(sealed []byte) []byte {
	size := len(sealed) - saslMACSize - saslTrailerSize
	if size < 0 {
		return nil
	}
	l.crypt(sealed)
	if !hmac.Equal(sealed[size:], l.sign(sealed[:size])) {
		return nil
	}
	return sealed[:size]
}

type saslWriter struct {
	saslLayer
	to io.Writer
}

func (w *saslWriter) Write(p []byte) (int, error) {
	var frames []byte
	for message := range slices.Chunk(p, saslMessageSize) {
		frames = binary.BigEndian.AppendUint32(frames, uint32(len(message)+saslMACSize+saslTrailerSize))
		start := len(frames)
		frames = append(append(frames, message...), w.sign(message)...)
		w.crypt(frames[start:])
	}
	if _, err := w.to.Write(frames); err != nil {
		return 0, err
	}
	return len(p), nil
}

type saslReader struct {
	saslLayer
	from   io.Reader
	unread []byte
}

func (r *saslReader) Read(p []byte) (int, error) {
	for len(r.unread) == 0 {
		sealed, err := readFrame(r.from)
		if err != nil {
			return 0, err
		}
		r.unread = r.open(sealed)
		if r.unread == nil {
			return 0, errTampered
		}
	}
	n := copy(p, r.unread)
	r.unread = r.unread[n:]
	return n, nil
}
