package io.github.redislock.internal.transport.redis;

import java.util.ArrayList;
import java.util.List;
import java.util.function.Function;
import java.util.regex.Pattern;

/** Sends a command that has no key inside a script, which a proxy or a Cluster client takes to the primary of a given key. */
public final class RoutedCommand {

    private static final Script SCRIPT = new Script(Script.read(RoutedCommand.class, "command"));
    private static final Pattern DENIED_IN_SCRIPT =
            Pattern.compile("can't run this command|ACL failure|Unknown Redis command");

    private RoutedCommand() {}

    /** Returns what the command itself would have answered. */
    public static Reply run(byte[] route, Request request, Function<Request, Reply> server) {
        List<byte[]> arguments = new ArrayList<>(request.arguments());
        arguments.add(0, Request.bytes(request.command()));
        return unwrap(SCRIPT.run(server, List.of(route), arguments));
    }

    private static Reply unwrap(Reply reply) {
        if (reply.error() != null) {
            return reply;
        } else if (reply.number(0) == 0) {
            return Reply.failed((DENIED_IN_SCRIPT.matcher(reply.text(1)).find() ? "NOPERM " : "") + reply.text(1));
        }
        return Reply.of(reply.values().size() > 1 ? reply.values().get(1) : null);
    }
}
