package io.github.redislock.internal.transport.direct.lettuce;

import io.github.redislock.LockUnavailableException;
import io.github.redislock.internal.concurrent.Identifiers;
import io.github.redislock.internal.transport.redis.Connection;
import io.github.redislock.internal.transport.redis.Reply;
import io.github.redislock.internal.transport.redis.Request;
import io.lettuce.core.RedisCommandExecutionException;
import io.lettuce.core.api.StatefulConnection;
import io.lettuce.core.codec.ByteArrayCodec;
import io.lettuce.core.output.NestedMultiOutput;
import io.lettuce.core.protocol.AsyncCommand;
import io.lettuce.core.protocol.Command;
import io.lettuce.core.protocol.CommandType;
import io.netty.buffer.ByteBuf;
import io.netty.channel.EventLoop;
import java.util.ArrayList;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.RejectedExecutionException;
import lombok.RequiredArgsConstructor;

/** A Lettuce connection with reconnection off. */
@RequiredArgsConstructor
final class LettuceConnection implements Connection {

    private final StatefulConnection<byte[], byte[]> connection;
    private final EventLoop loop;
    /** Netty lets a write on its own thread overtake earlier ones from other threads, so all go through here. */
    private final Queue<List<AsyncCommand<byte[], byte[], List<Object>>>> unwritten = new ConcurrentLinkedQueue<>();

    @Override
    public CompletableFuture<List<Reply>> send(List<Request> requests) {
        List<AsyncCommand<byte[], byte[], List<Object>>> commands = new ArrayList<>(requests.size());
        for (Request request : requests) {
            commands.add(new AsyncCommand<>(new Encoded(request)));
        }
        unwritten.add(commands);
        try {
            if (loop.inEventLoop()) {
                write();
            } else {
                loop.execute(this::write);
            }
        } catch (RejectedExecutionException closed) {
            return CompletableFuture.failedFuture(closed);
        }
        // Replies come in order, and a break fails all that are outstanding, so the last command speaks for all.
        return commands.get(commands.size() - 1).handle((last, failure) -> {
            List<Reply> replies = new ArrayList<>(commands.size());
            commands.forEach(command -> replies.add(reply(command)));
            return replies;
        });
    }

    @Override
    public void close() {
        close(connection);
    }

    static void close(StatefulConnection<?, ?> connection) {
        // Lettuce closes a broken connection itself, and warns if it is closed again.
        if (connection.isOpen()) {
            connection.closeAsync();
        }
    }

    private void write() {
        for (var commands = unwritten.poll(); commands != null; commands = unwritten.poll()) {
            if (commands.size() == 1) {
                connection.dispatch(commands.get(0));
            } else {
                connection.dispatch(commands);
            }
        }
    }

    private static Reply reply(AsyncCommand<byte[], byte[], List<Object>> command) {
        if (command.isDone() && !command.isCompletedExceptionally()) {
            return new Reply(command.join(), null);
        }
        if (command.handle((value, failure) -> failure).getNow(null)
                instanceof RedisCommandExecutionException refusal) {
            return Reply.failed(refusal.getMessage());
        }
        throw new LockUnavailableException("the connection broke");
    }

    /** Lettuce would write each argument to its buffer piece by piece, on the I/O thread that all callers share. */
    private static final class Encoded extends Command<byte[], byte[], List<Object>> {
        private final int hash = Identifiers.hashCodeForAnIdentity();
        private final byte[] bytes;

        Encoded(Request request) {
            super(CommandType.valueOf(request.command()), new NestedMultiOutput<>(ByteArrayCodec.INSTANCE));
            this.bytes = request.encode();
        }

        @Override
        public void encode(ByteBuf buffer) {
            buffer.writeBytes(bytes);
        }

        @Override
        public int hashCode() {
            return hash;
        }
    }
}
