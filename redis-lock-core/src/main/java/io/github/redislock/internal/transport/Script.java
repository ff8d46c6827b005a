package io.github.redislock.internal.transport;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.github.redislock.internal.trust.Witness;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.springframework.core.io.ClassPathResource;
import org.springframework.data.redis.core.script.DigestUtils;

/** A Lua script, and the two ways to call it. */
public final class Script {

    static final Script SURVEY = new Script(read(Script.class, "survey"));
    static final String WITNESS = read(Script.class, "witness");
    static final Script PROBE = new Script(read(Script.class, "probe"));

    /** Each script takes a deadline first, and does nothing if that has passed. */
    static final List<byte[]> DO_NOTHING = List.of(Request.bytes(0));

    private final byte[] source;
    private final byte[] digest;

    Script(String source) {
        this.source = source.getBytes(UTF_8);
        this.digest = DigestUtils.sha1DigestAsHex(source).getBytes(UTF_8);
    }

    /** Returns a script that does nothing. A server that has it in its cache has not restarted since the epoch began. */
    static Script marker(String epoch) {
        return new Script("return '" + DigestUtils.sha1DigestAsHex(epoch) + "'");
    }

    /**
     * Returns a script as it runs on one server. Its text, and so its digest, is that server's own, and is
     * loaded only on a server that has just been accepted. So whatever takes that server's place answers NOSCRIPT,
     * even behind a proxy that hides the change.
     */
    static Script forServer(Witness witness, String source) {
        String server = DigestUtils.sha1DigestAsHex(witness.run());
        return new Script("local token_floor = " + witness.tokenFloor() * 1000 + " --" + server + "\n" + source);
    }

    /** Joins files from the folder of {@code owner}. Comments are dropped, so as not to send them. */
    public static String read(Class<?> owner, String... files) {
        StringBuilder source = new StringBuilder();
        for (String file : files) {
            try {
                new ClassPathResource(file + ".lua", owner)
                        .getContentAsString(UTF_8)
                        .lines()
                        .filter(line -> !line.strip().startsWith("--"))
                        .forEach(line -> source.append(line).append('\n'));
            } catch (IOException e) {
                throw new UncheckedIOException(e);
            }
        }
        return source.toString();
    }

    /** Sends the text, which also loads it. */
    Request eval(List<byte[]> keys, Object... arguments) {
        return request(
                "EVAL", source, keys, Stream.of(arguments).map(Request::bytes).toList());
    }

    Request evalsha(List<byte[]> keys, List<byte[]> arguments) {
        return request("EVALSHA", digest, keys, arguments);
    }

    private static Request request(String command, byte[] script, List<byte[]> keys, List<byte[]> arguments) {
        List<byte[]> all = new ArrayList<>(2 + keys.size() + arguments.size());
        all.add(script);
        all.add(Request.bytes(keys.size()));
        all.addAll(keys);
        all.addAll(arguments);
        return new Request(command, all);
    }
}
