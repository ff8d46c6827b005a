package io.github.redislock.recipes;

import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.mockito.Mockito.verify;

import io.github.redislock.LockBusyException;
import io.github.redislock.autoconfigure.AutoConfigureRedisLock;
import org.junit.jupiter.api.Test;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.boot.test.context.SpringBootTest;
import org.springframework.test.context.bean.override.mockito.MockitoBean;

@SpringBootTest(classes = Checkout.class)
@AutoConfigureRedisLock
class CheckoutTest {
    @MockitoBean
    Payments payments;

    @Autowired
    Checkout checkout;

    @Test
    void aSecondSubmitIsRefused() {
        checkout.submit(7);

        assertThrows(LockBusyException.class, () -> checkout.submit(7));
        verify(payments).charge(7);
    }
}
