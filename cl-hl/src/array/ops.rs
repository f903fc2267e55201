//! The functions and reductions of arrays, views and expressions.

use super::expr::Node;
use super::{Array, ArrayView, ArrayViewMut, Element, Expr, Integer, Operand};
use super::{assign, reduce, select};
use crate::Result;
use crate::algo::generator::Extreme::{Greatest, Least};
use crate::algo::generator::{Operation, Reduction};
use crate::algo::{Float, Number};
use std::sync::Arc;

/// Element-wise functions of `self` and more operands of its type. A row gives the bound on that
/// type, the result's type and the operation.
macro_rules! functions {
    ($($(#[$doc:meta])* $name:ident($($other:ident),*): $Bound:ident -> $result:ty = $operation:expr;)*) => {$(
        $(#[$doc])*
        fn $name(self, $($other: impl Operand<'a, T>),*) -> Expr<'a, $result>
        where
            T: $Bound,
        {
            Expr::apply($operation, [node(self), $(node($other)),*])
        }
    )*};
}

/// OpenCL's functions of floats, each under Rust's name.
macro_rules! maths {
    ($($name:ident $function:literal),*; $($binary:ident $of_two:literal),*) => {
        functions! {
            $(#[doc = concat!("OpenCL's `", $function, "` of each element.")]
            $name(): Float -> T = Operation::Maths(concat!($function, "($a)"));)*
            $(#[doc = concat!("OpenCL's `", $of_two, "` of each element and `other`.")]
            $binary(other): Float -> T = Operation::Maths(concat!($of_two, "($a, $b)"));)*
        }
    };
}

/// Each reduction, of all elements and along an axis.
macro_rules! reductions {
    ($($(#[$doc:meta])* $whole:ident $along:ident: $Bound:ident -> $result:ty = $run:ident($how:expr);)*) => {$(
        $(#[$doc])*
        fn $whole(self) -> Result<Array<$result>>
        where
            T: $Bound,
        {
            reduce::$run(self.into_expr(), None, $how)
        }

        #[doc = concat!("Like [`", stringify!($whole), "`](Self::", stringify!($whole), "), along `axis`, which the result lacks.")]
        ///
        /// # Errors
        /// [`Error::Invalid`](crate::Error::Invalid) if there is no such axis; otherwise as the
        /// reduction of all elements, for those along `axis`.
        fn $along(self, axis: usize) -> Result<Array<$result>>
        where
            T: $Bound,
        {
            reduce::$run(self.into_expr(), Some(axis), $how)
        }
    )*};
}

fn node<'a, T: Element>(operand: impl Operand<'a, T>) -> Result<Arc<Node<'a>>> {
    operand.into_expr().into_node()
}

/// What arrays, views and expressions with elements of `T` can do, beside Rust's operators. No method
/// consumes its receiver.
///
/// Those that give an [`Expr`] run nothing. Those that give an [`Array`] queue their kernels on the
/// queue of the first array, and do not wait, unless they say so. A reduction of all elements gives
/// an array without axes, which broadcasts to any shape.
#[allow(clippy::wrong_self_convention, reason = "it is implemented for references")]
pub trait Ops<'a, T: Element>: Operand<'a, T> + Sized {
    /// A new array of its elements, from one kernel.
    ///
    /// # Errors
    /// Only the [shared ones](crate::array#errors).
    #[doc(alias = "to_owned")]
    fn eval(self) -> Result<Array<T>> {
        assign::eval(self.into_expr())
    }

    /// A new array, along one axis, of the elements where `mask` is true, in row-major order. The
    /// two are broadcast together. It evaluates both in full, and waits to learn how many there are.
    ///
    /// # Errors
    /// Only the [shared ones](crate::array#errors).
    fn filter(self, mask: impl Operand<'a, bool>) -> Result<Array<T>> {
        select::filter(self.into_expr(), mask.into_expr())
    }

    /// Each element `as U`.
    fn cast<U: Number>(self) -> Expr<'a, U> {
        Expr::apply(Operation::Cast, [node(self)])
    }

    /// `then` where the element is true or not 0, and elsewhere `otherwise`.
    #[doc(alias = "where")]
    fn select<U: Element>(
        self,
        then: impl Operand<'a, U>,
        otherwise: impl Operand<'a, U>,
    ) -> Expr<'a, U> {
        Expr::apply(Operation::Select, [self.is_nonzero().into_node(), node(then), node(otherwise)])
    }

    /// Each element, but at least `least` and at most `greatest`. A NaN stays.
    fn clamp(self, least: impl Operand<'a, T>, greatest: impl Operand<'a, T>) -> Expr<'a, T>
    where
        T: Number,
    {
        let raised = Expr::<T>::apply(Operation::ExtremeOrNan(Greatest), [node(self), node(least)]);
        Expr::apply(Operation::ExtremeOrNan(Least), [raised.into_node(), node(greatest)])
    }

    /// The square of each element.
    fn pow2(self) -> Expr<'a, T>
    where
        T: Number,
    {
        let own = self.into_expr();
        &own * &own
    }

    /// Each element to the power of the integer `exponent`.
    fn powi(self, exponent: impl Operand<'a, i32>) -> Expr<'a, T>
    where
        T: Float,
    {
        Expr::apply(
            Operation::Maths("$n == 2 ? $a * $a : pown($a, $n)"),
            [node(self), node(exponent)],
        )
    }

    functions! {
        /// Whether each element equals `other`.
        eq(other): Element -> bool = Operation::Compare("==");
        /// Whether each element differs from `other`.
        ne(other): Element -> bool = Operation::Compare("!=");
        /// Whether each element is less than `other`.
        lt(other): Element -> bool = Operation::Compare("<");
        /// Whether each element is at most `other`.
        le(other): Element -> bool = Operation::Compare("<=");
        /// Whether each element is greater than `other`.
        gt(other): Element -> bool = Operation::Compare(">");
        /// Whether each element is at least `other`.
        ge(other): Element -> bool = Operation::Compare(">=");
        /// Whether each element is true, or not 0.
        is_nonzero(): Element -> bool = Operation::IsNonzero;
        /// Whether each element is a NaN.
        is_nan(): Float -> bool = Operation::Maths("isnan($a) != 0");
        /// Whether each element is an infinity.
        is_infinite(): Float -> bool = Operation::Maths("isinf($a) != 0");
        /// Whether each element is neither an infinity nor a NaN.
        is_finite(): Float -> bool = Operation::Maths("isfinite($a) != 0");
        /// The magnitude of each element. The least signed integer stays as it is.
        abs(): Number -> T = Operation::Abs;
        /// The lesser of each element and `other`. As with `f32::min`, a NaN loses.
        minimum(other): Number -> T = Operation::Extreme(Least);
        /// The greater of each element and `other`. As with `f32::max`, a NaN loses.
        maximum(other): Number -> T = Operation::Extreme(Greatest);
        /// The number of bits that are set in each element.
        count_ones(): Integer -> u32 = Operation::CountOnes;
        /// 1 over each element.
        recip(): Float -> T = Operation::Maths("($T)1 / $a");
        /// 1 with the sign of each element. A NaN stays.
        signum(): Float -> T = Operation::Maths("isnan($a) ? $a : copysign(($T)1, $a)");
        /// What each element has beyond its [`trunc`](Self::trunc).
        fract(): Float -> T = Operation::Maths("$a - trunc($a)");
        /// `self * factor + term`, which is rounded once; for `f16`, to `f32` first.
        mul_add(factor, term): Float -> T = Operation::Maths("fma($a, $b, $c)");
    }

    maths! {
        sqrt "sqrt", rsqrt "rsqrt", cbrt "cbrt",
        exp "exp", exp2 "exp2", exp10 "exp10", exp_m1 "expm1",
        ln "log", log2 "log2", log10 "log10", ln_1p "log1p",
        sin "sin", cos "cos", tan "tan", asin "asin", acos "acos", atan "atan",
        sin_pi "sinpi", cos_pi "cospi", tan_pi "tanpi", to_degrees "degrees", to_radians "radians",
        sinh "sinh", cosh "cosh", tanh "tanh", asinh "asinh", acosh "acosh", atanh "atanh",
        erf "erf", erfc "erfc", gamma "tgamma", ln_gamma "lgamma",
        floor "floor", ceil "ceil", trunc "trunc", round "round", round_ties_even "rint";
        powf "pow", atan2 "atan2", hypot "hypot", copysign "copysign"
    }

    reductions! {
        /// The sum of its elements; 0 if it has none. Integers wrap. Floats are summed in a tree, so
        /// the error is about that of pairwise summation, and the result repeats on one device.
        ///
        /// # Errors
        /// Only the [shared ones](crate::array#errors).
        sum sum_axis: Number -> T = arithmetic(Reduction::SUM);
        /// The product of its elements; 1 if it has none.
        ///
        /// # Errors
        /// Only the [shared ones](crate::array#errors).
        product product_axis: Number -> T = arithmetic(Reduction::PRODUCT);
        /// The mean of its elements; a NaN if it has none.
        ///
        /// # Errors
        /// Only the [shared ones](crate::array#errors).
        mean mean_axis: Float -> T = arithmetic(Reduction::MEAN);
        /// The least element, which is a NaN only if all are.
        ///
        /// # Errors
        /// [`Error::Invalid`](crate::Error::Invalid) if there is no element.
        min min_axis: Number -> T = extreme(Least);
        /// The greatest element, which is a NaN only if all are.
        ///
        /// # Errors
        /// [`Error::Invalid`](crate::Error::Invalid) if there is no element.
        max max_axis: Number -> T = extreme(Greatest);
        /// The position of the first element that equals the [`min`](Self::min), in row-major order.
        ///
        /// # Errors
        /// [`Error::Invalid`](crate::Error::Invalid) if there is no element, or more than
        /// `u32::MAX`.
        argmin argmin_axis: Number -> u32 = position(Least);
        /// The position of the first element that equals the [`max`](Self::max), in row-major order.
        ///
        /// # Errors
        /// [`Error::Invalid`](crate::Error::Invalid) if there is no element, or more than
        /// `u32::MAX`.
        argmax argmax_axis: Number -> u32 = position(Greatest);
        /// Whether some element is true, or not 0.
        ///
        /// # Errors
        /// Only the [shared ones](crate::array#errors).
        any any_axis: Element -> bool = logical(Reduction::ANY);
        /// Whether every element is true, or not 0.
        ///
        /// # Errors
        /// Only the [shared ones](crate::array#errors).
        all all_axis: Element -> bool = logical(Reduction::ALL);
    }
}

impl<'a, T: Element> Ops<'a, T> for &'a Array<T> {}
impl<'a, T: Element> Ops<'a, T> for &ArrayView<'a, T> {}
impl<'a, T: Element> Ops<'a, T> for &'a ArrayViewMut<'_, T> {}
impl<'a, T: Element> Ops<'a, T> for &Expr<'a, T> {}
