//! Statements that do not change the flow of control.

use super::types::{Type, Variable, Word};
use super::{Generator, list};

impl Generator {
    /// Writes up to `count` statements, and at least one.
    pub fn statements(&mut self, count: usize) {
        for _ in 0..count.min(self.function.budget).max(1) {
            self.function.budget = self.function.budget.saturating_sub(1);
            while self.try_statement().is_none() {}
        }
    }

    /// `None`, with nothing written, if the kind that was drawn cannot stand here.
    fn try_statement(&mut self) -> Option<()> {
        match self.random.u32(..100) {
            0..12 => {
                let ty = self.value_type();
                self.declare(ty);
                Some(())
            }
            12..42 => self.assignment(),
            42..52 => self.branch(),
            52..64 => self.repetition(),
            64..72 => self.exit(),
            72..79 => self.call(),
            79..82 => self.carry_chain(),
            82..87 => self.array_operation(),
            87..91 => self.buffer_operation(),
            91..93 => self.local_view(),
            93..95 => self.local_structure(),
            95..97 => self.exchange(),
            97..99 => self.declassification(),
            _ => self.transposition(),
        }
    }

    /// Brings a local into scope.
    pub fn bind(&mut self, name: &str, ty: Type, public: bool) {
        self.scope.variables.push(Variable::new(name, ty, public, true));
    }

    pub fn declare(&mut self, ty: Type) -> String {
        let public = ty.is_scalar() && !self.scope.under_secret && self.chance(20);
        let (name, value) = (self.name("v"), self.expression(ty, public, 2));
        let attribute = if self.chance(3) { "#[stack] " } else { "" };
        self.line(format!("{attribute}let mut {name}: {ty} = {value};"));
        self.bind(&name, ty, public);
        name
    }

    /// A variable that `wanted` accepts and that may be assigned here.
    pub fn target(&mut self, wanted: impl Fn(&Variable) -> bool) -> Option<Variable> {
        let under_secret = self.scope.under_secret;
        self.variable(|v| v.mutable && !(v.public && under_secret) && wanted(v))
    }

    pub fn assignment(&mut self) -> Option<()> {
        let target = self.target(|_| true)?;
        let (place, ty) = match target.ty {
            Type::Vector(..) if self.chance(90) => (target.place, target.ty),
            _ => self.scalar_in(&target)?,
        };
        let operator = if ty == Type::Bool || self.chance(30) { "" } else { self.operator() };
        let depth = self.pick(&[1, 2, 2, 3]);
        let value = self.expression(ty, target.public, depth);
        self.line(format!("{place} {operator}= {value};"));
        Some(())
    }

    fn carry_chain(&mut self) -> Option<()> {
        let word = Word::unsigned(self.narrow_word().bits);
        let operation = self.pick(&["addc", "addc", "subb"]);
        let mut carry = if self.chance(70) { "false".into() } else { self.condition(false, 0) };
        for _ in 0..self.random.u32(1..5) {
            let (mut a, b) = (self.word(word, false, 0), self.word(word, false, 0));
            if self.chance(25) {
                let (low, high) = (self.name("v"), self.name("v"));
                self.line(format!("let (mut {low}, {high}) = mul_wide({a}, {b});"));
                self.bind(&low, Type::Word(word), false);
                a = high;
            }
            let (sum, next) = (self.name("v"), self.name("c"));
            self.line(format!("let (mut {sum}, {next}) = {operation}({a}, {b}, {carry});"));
            self.bind(&sum, Type::Word(word), false);
            carry = next;
        }
        self.scope.variables.push(Variable::new(&carry, Type::Bool, false, false));
        Some(())
    }

    fn array_operation(&mut self) -> Option<()> {
        let target = self.target(|variable| matches!(variable.ty, Type::Array(..)))?;
        let Type::Array(element, whole) = target.ty else { return None };
        let length = if self.chance(50) { whole } else { self.random.usize(1..=whole) };
        let place = self.part_of(&target, length);
        let statement = match self.random.u32(..6) {
            0 => format!("{place}.fill({});", self.word(element, false, 1)),
            1 if self.function.run_time_control => {
                let (end, value) = (self.run_time_number(whole + 1), self.word(element, false, 0));
                format!("{}[..{end}].fill({value});", target.place)
            }
            _ => format!("{place} = {};", self.expression(Type::Array(element, length), false, 2)),
        };
        self.line(statement);
        Some(())
    }

    fn buffer_operation(&mut self) -> Option<()> {
        let target = self.target(|variable| matches!(variable.ty, Type::Buffer(_)))?;
        let Type::Buffer(element) = target.ty else { return None };
        let (out, source) =
            (target.place, self.variable(|variable| variable.ty == target.ty)?.place);
        let statement = match self.random.u32(..6) {
            0 => format!("{out}.fill({});", self.word(element, false, 1)),
            1 => format!("{out} = {source};"),
            2 => format!("{out} = {out} {} {source};", self.pick(&["^", "&", "|"])),
            3 => format!("{out}[..n / 2] = {source}[n - n / 2..];"),
            _ => {
                let length = self.pick(&[1, 3, 4, 8, 16]);
                let pad = self.declare(Type::Array(element, length));
                let end = format!("min(n, {length})");
                format!("{out}[..{end}] = {source}[..{end}] ^ {pad}[..{end}];")
            }
        };
        self.line(statement);
        Some(())
    }

    fn local_view(&mut self) -> Option<()> {
        let array = self.target(|variable| matches!(variable.ty, Type::Array(_, 2..)))?;
        let Type::Array(element, whole) = array.ty else { return None };
        let length = self.random.usize(1..whole);
        let (name, part) = (self.name("view"), self.part_of(&array, length));
        self.line(format!("let {name} = &mut {part};"));
        self.scope.variables.push(Variable {
            place: name,
            ty: Type::Array(element, length),
            ..array
        });
        Some(())
    }

    fn local_structure(&mut self) -> Option<()> {
        let structure = self.structures.last()?.clone();
        let fields = structure.fields.iter().enumerate();
        let fields =
            list(fields.map(|(index, ty)| format!("m{index}: {}", self.expression(*ty, false, 1))));
        let name = self.name("s");
        self.line(format!("let mut {name} = {} {{ {fields} }};", structure.name));
        self.scope.variables.extend(structure.places(&name, true));
        if self.chance(40) {
            let copy = self.name("s");
            self.line(format!("let mut {copy} = {name};"));
            self.scope.variables.extend(structure.places(&copy, true));
        }
        Some(())
    }

    fn exchange(&mut self) -> Option<()> {
        let a = self.target(|variable| !variable.public && variable.ty.bytes().is_some())?;
        let b = self.target(|b| !b.public && b.ty == a.ty && b.root != a.root)?.place;
        let a = a.place;
        let spellings = [format!("swap(&mut {a}, &mut {b});"), format!("({a}, {b}) = ({b}, {a});")];
        let statement = self.pick(&spellings);
        self.line(statement);
        Some(())
    }

    fn declassification(&mut self) -> Option<()> {
        self.claim_public_path()?;
        let ty = if self.chance(40) { Type::Bool } else { Type::Word(self.narrow_word()) };
        let (name, value) = (self.name("v"), self.expression(ty, false, 1));
        self.line(format!("let mut {name}: {ty} = declassify({value});"));
        self.bind(&name, ty, true);
        Some(())
    }

    fn transposition(&mut self) -> Option<()> {
        let vector = self.variable(|variable| matches!(variable.ty, Type::Vector(_, ..=8)))?;
        let Type::Vector(lane, lanes) = vector.ty else { return None };
        let count = self.pick(&[2, 3, 4, lanes]);
        let rows = list((0..count).map(|_| self.expression(vector.ty, false, 1)));
        let name = self.name("t");
        self.line(format!("let mut {name} = transpose([{rows}]);"));
        for column in 0..lanes {
            let variable = Variable::new(&name, Type::Array(lane, count), false, true);
            self.scope.variables.push(Variable { place: format!("{name}[{column}]"), ..variable });
        }
        Some(())
    }

    /// More live values than there are registers, each mixed with the others.
    pub fn pressure(&mut self) {
        let ty = self.vectors.first().copied().unwrap_or(Type::Word(self.words[0]));
        let count = self.random.usize(12..22);
        let names: Vec<String> = (0..count).map(|_| self.name("p")).collect();
        for name in &names {
            let (seed, constant) = (self.expression(ty, false, 0), self.constant(ty));
            self.line(format!("let mut {name}: {ty} = {seed} + {constant};"));
            self.bind(name, ty, false);
        }
        let mix = |generator: &mut Self| {
            for name in &names {
                let (other, operator) = (generator.pick(&names), generator.pick(&["+", "^", "-"]));
                let count = generator.random.u32(..8);
                generator.line(format!("{name} {operator}= {other}.rotl({count});"));
            }
            generator.statements(1);
        };
        if self.chance(70) { self.counted_loop(mix) } else { mix(self) }
    }

    fn constant(&mut self, ty: Type) -> String {
        match ty {
            Type::Vector(lane, _) => format!("splat({})", self.literal(lane)),
            _ => self.literal(self.words[0]),
        }
    }
}
