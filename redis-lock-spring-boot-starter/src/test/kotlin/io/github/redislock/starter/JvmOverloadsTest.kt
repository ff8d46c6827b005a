package io.github.redislock.starter

import io.github.redislock.annotation.CurrentLease
import io.github.redislock.annotation.RedisLocked
import org.assertj.core.api.Assertions.assertThat
import org.junit.jupiter.api.Test

internal class JvmOverloadsTest : StarterTestBase() {

    open class Service {
        @JvmOverloads
        @RedisLocked("#{#tenant}:#{#id}")
        open fun pay(id: Long, tenant: String = "main"): String = CurrentLease.get().key()
    }

    @Test
    fun theOverloadThatJavaCallsIsLockedWithTheDefaultArgument() {
        app.withBean(Service::class.java).run { context ->
            val service = context.getBean(Service::class.java)
            val fromJava = Service::class.java.getMethod("pay", Long::class.java)

            assertThat(listOf(service.pay(1), service.pay(2, "other"), fromJava.invoke(service, 3)))
                .containsExactly("main:1", "other:2", "main:3")
        }
    }
}
