/* OpenSSH's Ed25519 keys and signatures, after its PROTOCOL.sshsig. This only verifies. */
#ifndef FORMAT_SIGNATURE_H
#define FORMAT_SIGNATURE_H

#include "daemon/support/arena.h"

struct public_key {
	const char *text;        /* "ssh-ed25519 AAAA...", with no comment */
	const char *fingerprint; /* "SHA256:...", as ssh-keygen -l prints it */
};

/* Reads a line of a .pub file. False if it is no Ed25519 key. */
bool key_parse(struct arena *arena, const char *line, struct public_key *key);

/* Checks a file that is an armoured signature and then the text that it signs. Gives the signer,
 * whom the caller has yet to judge, and a copy of the text. Returns NULL, or what is wrong. */
const char *signed_open(struct arena *arena, const struct buffer *file, const char *name_space,
                        struct public_key *signer, char **text);

#endif
