package io.github.redislock.internal.transport.redis;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Function;
import org.springframework.core.io.ClassPathResource;
import org.springframework.data.redis.core.script.DigestUtils;

/** A Lua script, and the two ways to call it. */
public final class Script {

    /** Each script takes a deadline first, and does nothing if that has passed. */
    public static final List<byte[]> DO_NOTHING = List.of(Request.bytes(0));

    private final byte[] source;
    private final byte[] digest;

    public Script(String source) {
        this.source = source.getBytes(UTF_8);
        this.digest = DigestUtils.sha1DigestAsHex(source).getBytes(UTF_8);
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
    public Request eval(List<byte[]> keys, Object... arguments) {
        return call(true, keys, Request.bytesOfEach(arguments));
    }

    /** Sends the text only if the server lacks it, and returns the reply. */
    public Reply run(Function<Request, Reply> server, List<byte[]> keys, List<byte[]> arguments) {
        Reply reply = server.apply(call(false, keys, arguments));
        return reply.lacksScript() ? server.apply(call(true, keys, arguments)) : reply;
    }

    public Request call(boolean withText, List<byte[]> keys, List<byte[]> arguments) {
        List<byte[]> all = new ArrayList<>(2 + keys.size() + arguments.size());
        all.add(withText ? source : digest);
        all.add(Request.bytes(keys.size()));
        all.addAll(keys);
        all.addAll(arguments);
        return new Request(withText ? "EVAL" : "EVALSHA", all);
    }
}
