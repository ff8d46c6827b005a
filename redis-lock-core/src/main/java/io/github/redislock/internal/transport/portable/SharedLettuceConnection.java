package io.github.redislock.internal.transport.portable;

import io.github.redislock.internal.transport.redis.Reply;
import io.github.redislock.internal.transport.redis.Request;
import io.lettuce.core.ScriptOutputType;
import io.lettuce.core.api.async.RedisAsyncCommands;
import java.util.List;
import java.util.concurrent.CompletionStage;
import org.jspecify.annotations.Nullable;
import org.springframework.data.redis.connection.RedisConnection;
import org.springframework.data.redis.connection.RedisConnectionFactory;
import org.springframework.data.redis.connection.lettuce.LettuceConnection;
import org.springframework.data.redis.connection.lettuce.LettuceConnectionFactory;

/**
 * The one connection that a Lettuce factory gives to all its users. It waits for no reply, and Spring keeps pipelines and
 * transactions off it. So a script can go out on it without borrowing it, and without a thread to wait for the reply.
 */
record SharedLettuceConnection(RedisAsyncCommands<byte[], byte[]> commands) {

    /** A connection that somebody has wrapped is not looked through, since its wrapper may want to see each command. */
    static boolean isPromised(RedisConnectionFactory factory, RedisConnection borrowed) {
        return borrowed.getClass() == LettuceConnection.class
                && factory instanceof LettuceConnectionFactory lettuce
                && lettuce.getShareNativeConnection();
    }

    /** Returns null unless a second borrower gets it too: a subclass may hand out the connections of a pool. */
    @SuppressWarnings("unchecked") // Spring's codec is for bytes.
    static @Nullable SharedLettuceConnection behind(RedisConnectionFactory factory, RedisConnection borrowed) {
        try (RedisConnection second = factory.getConnection()) {
            return borrowed.getNativeConnection() instanceof RedisAsyncCommands<?, ?> commands
                            && commands == second.getNativeConnection()
                    ? new SharedLettuceConnection((RedisAsyncCommands<byte[], byte[]>) commands)
                    : null;
        }
    }

    boolean isBehind(RedisConnection borrowed) {
        return commands == borrowed.getNativeConnection();
    }

    boolean isOpen() {
        return !LettuceBackOff.holdsUp(commands, 0);
    }

    CompletionStage<List<Object>> evalSha(Request request) {
        List<byte[]> all = request.arguments();
        int firstArgument = 2 + (int) Reply.asNumber(all.get(1));
        return commands.evalsha(
                Reply.asText(all.get(0)),
                ScriptOutputType.MULTI,
                all.subList(2, firstArgument).toArray(byte[][]::new),
                all.subList(firstArgument, all.size()).toArray(byte[][]::new));
    }
}
