package io.github.redislock.internal.transport.portable;

import static org.assertj.core.api.Assertions.assertThat;

import io.github.redislock.internal.transport.redis.Reply;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

/** Batches that a client has sent without blocking. */
class BatchThreadsTest {

    @AutoClose
    final BatchThreads threads = new BatchThreads(requests -> List.of());

    final CompletableFuture<String> sent = new CompletableFuture<>();

    @Test
    void aReplyIsReadOnTheClientsThread() {
        CompletableFuture<List<Reply>> replies = followNamingTheReadersThread();

        sent.complete("reply");

        assertThat(replies.join().get(0).text(0))
                .isEqualTo(Thread.currentThread().getName());
    }

    @Test
    void aFailureIsNot() {
        CompletableFuture<List<Reply>> replies = followNamingTheReadersThread();

        sent.completeExceptionally(new IllegalStateException("under the client's lock"));

        assertThat(replies.join().get(0).text(0)).startsWith("redis-lock-portable");
    }

    @Test
    void closingFailsWhatIsUnansweredAndWhatComesLater() {
        CompletableFuture<List<Reply>> earlier = followNamingTheReadersThread();

        threads.close();

        assertThat(earlier).isCompletedExceptionally();
        assertThat(followNamingTheReadersThread()).isCompletedExceptionally();
    }

    private CompletableFuture<List<Reply>> followNamingTheReadersThread() {
        return threads.follow(
                sent,
                (value, failure) -> List.of(Reply.of(Thread.currentThread().getName())));
    }
}
