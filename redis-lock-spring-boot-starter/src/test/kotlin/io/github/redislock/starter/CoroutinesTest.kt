package io.github.redislock.starter

import io.github.redislock.LockLostException
import io.github.redislock.RedisLock
import io.github.redislock.annotation.CurrentLease
import io.github.redislock.annotation.RedisLocked
import io.github.redislock.testkit.Conditions.eventually
import io.github.redislock.testkit.Conditions.throughout
import io.r2dbc.spi.ConnectionFactories
import java.time.Duration
import kotlinx.coroutines.CompletableDeferred
import kotlinx.coroutines.CoroutineScope
import kotlinx.coroutines.Dispatchers
import kotlinx.coroutines.NonCancellable
import kotlinx.coroutines.async
import kotlinx.coroutines.awaitAll
import kotlinx.coroutines.awaitCancellation
import kotlinx.coroutines.cancelAndJoin
import kotlinx.coroutines.delay
import kotlinx.coroutines.flow.Flow
import kotlinx.coroutines.flow.flow
import kotlinx.coroutines.flow.toList
import kotlinx.coroutines.launch
import kotlinx.coroutines.reactor.awaitSingle
import kotlinx.coroutines.reactor.awaitSingleOrNull
import kotlinx.coroutines.runBlocking
import kotlinx.coroutines.withContext
import kotlinx.coroutines.withTimeout
import org.assertj.core.api.Assertions.assertThat
import org.junit.jupiter.api.Test
import org.junit.jupiter.params.ParameterizedTest
import org.junit.jupiter.params.provider.ValueSource
import org.springframework.r2dbc.connection.R2dbcTransactionManager
import org.springframework.r2dbc.core.DatabaseClient
import org.springframework.transaction.annotation.EnableTransactionManagement
import org.springframework.transaction.annotation.Transactional

/** Suspending functions and flows. */
internal class CoroutinesTest : StarterTestBase() {

    @EnableTransactionManagement
    open class Service {
        @RedisLocked("order:#{#id}")
        open suspend fun pay(id: Long): Long {
            delay(10)
            return CurrentLease.get().fencingToken()
        }

        @RedisLocked("k", maxWait = "30s", lease = "900ms")
        open suspend fun <T> locked(body: suspend () -> T): T = body()

        @RedisLocked("k", maxWait = "30s")
        @Transactional
        open suspend fun inTransaction(body: suspend () -> Unit) = body()

        @RedisLocked("k", maxWait = "30s")
        open fun values(body: suspend () -> Int): Flow<Int> = flow { repeat(2) { emit(body()) } }

        @RedisLocked("k", skipIfBusy = true)
        open suspend fun job(body: () -> Unit) = body()

        @RedisLocked("k", maxWait = "0", fallback = "cached")
        open suspend fun price(item: String): String = "fresh $item"

        open suspend fun cached(item: String): String = "cached $item"
    }

    private val database = ConnectionFactories.get("r2dbc:h2:mem:///coroutines;DB_CLOSE_DELAY=-1")

    @Test
    fun theLeaseIsThereAfterASuspension() = test { service, _ ->
        assertThat(service.pay(7)).isLessThan(service.pay(7))
        assertThat(held("order:7")).isFalse()
    }

    @Test
    fun coroutinesTakeTurnsAndReenter() = test { service, _ ->
        var count = 0
        val increment: suspend () -> Int = {
            val read = count
            delay(1)
            count = read + 1
            count
        }
        List(20) { async(Dispatchers.Default) { service.locked { service.locked(increment) } } }.awaitAll()
        List(10) { async(Dispatchers.Default) { service.values { service.locked(increment) }.toList() } }.awaitAll()
        assertThat(count).isEqualTo(40)
        assertThat(held("k")).isFalse()
    }

    @Test
    fun aTransactionCommitsUnderTheLock() = test { service, _ ->
        val sql = DatabaseClient.create(database)
        val read: suspend () -> Int = { sql.sql("select n from counter").map { row -> row.get(0) as Int }.one().awaitSingle() }
        sql.sql("create table counter as select 0 as n").then().awaitSingleOrNull()
        List(20) {
            async(Dispatchers.Default) {
                service.inTransaction { sql.sql("update counter set n = :n").bind("n", read() + 1).then().awaitSingleOrNull() }
            }
        }.awaitAll()
        assertThat(read()).isEqualTo(20)
    }

    @ParameterizedTest
    @ValueSource(booleans = [false, true])
    fun aCancelledBodyKeepsTheLockUntilItHasCleanedUp(asFlow: Boolean) = test { service, lock ->
        val started = CompletableDeferred<Unit>()
        val cleanedUp = CompletableDeferred<Unit>()
        val body: suspend () -> Int = {
            try {
                started.complete(Unit)
                awaitCancellation()
            } finally {
                withContext(NonCancellable) { cleanedUp.await() }
            }
        }
        val holder = launch(Dispatchers.Default) { if (asFlow) service.values(body).toList() else service.locked(body) }
        started.await()
        val waiter = launch(Dispatchers.Default) { service.locked { } }
        eventually { lock.admin().waiters() == 1 }

        waiter.cancelAndJoin()
        holder.cancel()

        throughout(Duration.ofMillis(200)) { held("k") && lock.admin().waiters() == 0 }
        cleanedUp.complete(Unit)
        eventually(Duration.ofSeconds(3)) { !held("k") }
    }

    @Test
    fun aLossCancelsTheBody() = test { service, _ ->
        val failure = runCatching {
            service.locked {
                server.call("DEL", "lock:k")
                awaitCancellation()
            }
        }
        assertThat(failure.exceptionOrNull()).isInstanceOf(LockLostException::class.java)
    }

    @Test
    fun aBusyLockSkipsOrFallsBack() = test { service, _ ->
        assertThat(service.price("tv")).isEqualTo("fresh tv")
        takeElsewhere("k")
        service.job { throw AssertionError("ran") }
        assertThat(service.price("tv")).isEqualTo("cached tv")
    }

    private fun test(body: suspend CoroutineScope.(Service, RedisLock) -> Unit) {
        app.withBean(Service::class.java).withBean(R2dbcTransactionManager::class.java, database).run { context ->
            runBlocking {
                withTimeout(30_000) { body(context.getBean(Service::class.java), context.getBean(RedisLock::class.java)) }
            }
        }
    }
}
