package io.github.redislock.internal.transport.primary;

import io.github.redislock.internal.transport.redis.Script;
import io.github.redislock.internal.trust.Witness;
import org.springframework.data.redis.core.script.DigestUtils;

/** The scripts with which a server is examined and marked. Each returns an array, which every client can read. */
final class ServerScripts {

    static final Script SURVEY = new Script(Script.read(ServerScripts.class, "survey"));
    static final Script PROBE = new Script(Script.read(ServerScripts.class, "probe"));
    static final String WITNESS = Script.read(ServerScripts.class, "witness");

    private ServerScripts() {}

    /** Returns a script that does nothing. A server that has it in its cache has not restarted since the epoch began. */
    static Script marker(String epoch) {
        return new Script("return {'" + DigestUtils.sha1DigestAsHex(epoch) + "'}");
    }

    /**
     * Returns a script as it runs on one server. Its text, and so its digest, is that server's own, and is loaded only
     * on a server that has just been accepted. So whatever takes that server's place answers NOSCRIPT, even behind a
     * proxy that hides the change.
     */
    static Script forServer(Witness witness, String source) {
        String server = DigestUtils.sha1DigestAsHex(witness.run());
        return new Script("local token_floor = " + witness.tokenFloor() * 1000 + " --" + server + "\n" + source);
    }
}
